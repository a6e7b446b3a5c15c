/*
 * Watches the records go by, counts them, and tells the keeper which files were sampled.
 * Records of different CPUs come in no order, so it errs towards keeping.
 */
#pragma once

#include "capture/keeper.h"

struct record_counts {
	uint64_t samples, lost, throttles, exits;
	uint64_t changes; /* forks and mappings */
};

struct watcher;

/* All events share `sample_type` as far as the call chain. Without `keeper`, it only counts. */
NEVER_NULL struct watcher *watcher_new(uint64_t sample_type, struct keeper *keeper);
/* Samples that bear `id` have these fields, which may differ from the first event's. */
void watcher_expect(struct watcher *watcher, uint64_t id, uint64_t sample_type);
/* Whole records, aligned to 8 bytes. */
void watcher_see(struct watcher *watcher, const struct buffer *records);
/* After each pass over all rings. Samples of the last `passes_behind` may be yet to come. */
void watcher_end_pass(struct watcher *watcher, uint64_t passes_behind);
const struct record_counts *watcher_counts(const struct watcher *watcher);
/* Free the keeper first: it uses the watcher's files. */
void watcher_free(struct watcher *watcher);
