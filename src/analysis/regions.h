/* Adds up the threads' totals by the region's name. */
#pragma once

#include "analysis/histogram.h"
#include "base/intern.h"
#include "capture/region_run.h"

struct region_row {
	const char *name;
	uint32_t region; /* the same for all rows of one name */
	bool is_thread;	 /* otherwise it is the sum of all threads */
	struct region_source thread;
	uint64_t calls, unfinished, wall_ns, self_ns, cpu_ns;
	uint64_t *values; /* one for each event, before its scale */
	bool lacks_values, lacks_buckets;
	struct histogram durations;

	/* Set by regions_finish(). */
	uint64_t p50_ns, p99_ns, region_wall_ns;
};

/* Set the first two and leave the rest zero. */
struct regions {
	const struct region_options *options;
	bool per_thread;

	/* After regions_finish(): the longest region first, each followed by its threads. */
	VEC(struct region_row) rows;
	struct region_outcome outcome;
	uint64_t unfinished;

	struct intern_table names, keys;
	struct region_source thread; /* the one being added */
};

void regions_begin_thread(struct regions *regions, const struct region_source *thread);
void regions_add(struct regions *regions, const struct region_totals *totals);
void regions_finish(struct regions *regions);
void regions_free(struct regions *regions);

/* The event's total, in its unit. */
double region_scaled_value(const struct regions *regions, const struct region_row *row,
			   size_t event);

/* Whether the row's figures are known. */
bool region_has_percentiles(const struct region_row *row);
bool region_has_values(const struct region_row *row);
