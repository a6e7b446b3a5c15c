/* One thread's events of one set, and every way of reading them but the cached one. */
#pragma once

#include "lib/counters_page.h"
#include "lib/counters_plan.h"

struct counters_source {
	int fd;
	uint64_t id;
	volatile struct perf_event_mmap_page *page;
	uint64_t idle_ns; /* enabled but not running, when all groups were last known to be alive */
};

struct counters_reader {
	const struct counters_plan *plan;
	struct counters_source *sources; /* one for each member */
	size_t source_count;
	struct takt_reading *readings; /* scratch, one for each event */
	struct counters_cache *cache;  /* the caller's, with a slot for each event */
	enum takt_counters_way way;
	bool used_pages; /* in the last read */
	bool is_busy;	 /* a signal handler must keep off the scratch and the cache */
};

/* Opens and starts the events of `plan`. On error, nothing stays open. */
int takt_reader_open(struct counters_reader *reader, const struct counters_plan *plan);

/* Fills `values` or `readings`; the other is NULL. If it can, it fills the cache for `set` too. */
int takt_reader_read(struct counters_reader *reader, const void *set, uint64_t *values,
		     struct takt_reading *readings);

/* In a forked child: closes the descriptors, and leaves the parent's events running. */
void takt_reader_disown(struct counters_reader *reader);

void takt_reader_close(struct counters_reader *reader);
