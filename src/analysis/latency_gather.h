/* The first half of latency_build(): one pass over the recording, which adds up each task. */
#pragma once

#include "analysis/latency.h"
#include "analysis/latency_tally.h"
#include "profile/filter.h"

struct task_tally {
	struct latency_counts counts;
	struct delay_tally delays;
	struct holder_tally holders;
};

struct worst_wait {
	struct sched_wait wait;
	uint32_t waker_name;
	struct holder_tally holders;
};

/* Set the first two and leave the rest zero. */
struct latency_gathering {
	struct latency *result;
	const struct latency_options *options;
	VEC(struct task_tally) tasks; /* by index; those at the end that did nothing are missing */
	VEC(struct worst_wait) worst; /* longest first */
	VEC(uint32_t) pool_of_name;
	time_ranges ranges; /* in order and apart */
	bool is_filtered;
	size_t spare_slots;
	struct holder_tally *sharing; /* takes the wait that is being shared out */
};

MUST_CHECK struct error *latency_gather(struct latency_gathering *gathering,
					const struct replay *replay);
void latency_gathering_free(struct latency_gathering *gathering);

/* A label is a name or, where pools merge, its pool. UNKNOWN_NAME stays, and its text is NULL. */
uint32_t latency_label_of(struct latency_gathering *gathering, uint32_t name);
const char *latency_label_text(const struct latency_gathering *gathering, uint32_t label);
