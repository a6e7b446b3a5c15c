/* Counts from one or more runs as rows, with their spread and the figures derived from them. */
#pragma once

#include "capture/counting.h"

/* All zeros is empty. */
struct stat_mean {
	uint64_t count;
	long double mean, squares; /* wide enough to keep one count of 64 bits exact */
};

void stat_mean_add(struct stat_mean *mean, uint64_t value);
uint64_t stat_mean_rounded(const struct stat_mean *mean);
/* Of the values; NaN with fewer than two. */
double stat_mean_deviation(const struct stat_mean *mean);
/* The standard error, as a fraction of the mean; NaN with fewer than two values. */
double stat_mean_spread(const struct stat_mean *mean);

struct stat_figure {
	const char *unit; /* NULL if there is no figure */
	double value;
	bool is_percentage;
};

struct stat_row {
	const struct takt_event *event;
	int cpu; /* or -1 for all */
	enum count_state state;
	bool is_incomplete; /* as in struct count; it then has no figure */
	struct stat_mean value, raw, enabled_ns, running_ns;

	/* Set by stat_derive(). */
	bool is_time;	/* in nanoseconds */
	bool is_scaled; /* an estimate from part of the time */
	double counted_share;
	struct stat_figure figure;
};

/* All zeros is empty. */
struct stat_table {
	struct takt_events events;
	size_t places; /* the rows of each event */
	VEC(struct stat_row) rows;
	struct stat_mean elapsed_ns, user_ns, system_ns;
};

/* `cpus` is NULL for one row an event. */
void stat_init(struct stat_table *table, const struct takt_events *events, const id_list *cpus);
/* `counts` has an entry for each row. */
void stat_add_run(struct stat_table *table, const struct count *counts, uint64_t elapsed_ns);
void stat_derive(struct stat_table *table);
void stat_free(struct stat_table *table);
