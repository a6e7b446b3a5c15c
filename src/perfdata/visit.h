/*
 * Hands a recording's samples to worker threads. A sample that read a group's counters arrives once
 * for each event that advanced, with that advance as its period.
 */
#pragma once

#include "perfdata/recording.h"
#include "perfdata/sample.h"

struct sample_visitor {
	/* Called on many threads at once. `worker` is below parallel_workers(). */
	void (*sample)(void *context, unsigned worker, const struct sample *sample);
	/*
	 * Only for visit_in_time_order(). A worker gets a short stretch of time, sees its samples
	 * in order, and then calls this. These calls come one at a time, earliest stretch first.
	 */
	struct error *(*commit)(void *context, unsigned worker);
	void *context;

	/* May be NULL. visit_in_any_order() asks it now and then, and skips the rest on true. */
	bool (*is_done)(void *context);

	/* The rest is only for visit_in_time_order(). */

	/* May be NULL. Sees a stretch's samples before they are sorted, and drops them by returning
	 * false. */
	bool (*select)(void *context, unsigned worker, const struct sample *sample);
	/* Context-switch records arrive too, with `is_switch`, `misc`, the task, the CPU and the
	 * time. */
	bool with_switches;
	/* It holds far more for a stretch than the samples take, so stretches should be short. */
	bool is_verbose;
};

/* How many workers visit_in_any_order() uses at most: few for a small recording. */
unsigned visit_workers(const struct recording *recording);

MUST_CHECK struct error *visit_in_any_order(const struct recording *recording,
					    const struct sample_visitor *visitor);
MUST_CHECK struct error *visit_in_time_order(const struct recording *recording,
					     const struct sample_visitor *visitor);
