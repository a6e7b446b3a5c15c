/* Spreads numbered jobs over worker threads. */
#pragma once

#include "base/error.h"

/* Each worker has its own caches and tables, so more of them cost memory and gain little. */
enum {
	MAX_WORKERS = 16
};

/* Align each worker's state to this, so that its writes do not slow the others. */
enum {
	CACHE_LINE = 64
};

/* At least 1: the CPUs that this process may use, or $TAKT_THREADS. */
unsigned parallel_workers(void);

/* `worker` is below parallel_workers(), and belongs to one thread for the whole run. */
typedef struct error *parallel_step(void *context, unsigned worker, size_t job);

/*
 * Runs `work` for jobs 0 to count - 1, which start in that order. If `commit` is not NULL, the same
 * worker calls it next, one job at a time and in job order. The first error stops the run.
 * A job may call this too: such runs share the threads, and take over those that fall idle.
 */
MUST_CHECK struct error *parallel_run(size_t count, parallel_step *work, parallel_step *commit,
				      void *context);
