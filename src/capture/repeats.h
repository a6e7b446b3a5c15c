/*
 * A task born while takt attaches may be measured twice: by the events that it inherited, and by
 * those opened for it in case it inherited none. Each sees all that the task does, so for each
 * task, event and CPU, the first descriptor heard from is believed and the others are dropped.
 */
#pragma once

#include "capture/sampler.h"

/* All zeros is empty. */
struct repeats {
	struct map slot_of_id; /* a slot is one event on one CPU */
	struct map descriptor_of_id;
	struct map life_of_tid; /* thread ids get reused */
	uint32_t lives;
	struct map believed; /* from life and slot to a descriptor */
	bool has_removed;
};

void repeats_init(struct repeats *repeats, const struct sampler *sampler);
/* Removes repeats from whole records that have PERF_SAMPLE_IDENTIFIER. */
void repeats_remove(struct repeats *repeats, uint64_t sample_type, struct buffer *records);
void repeats_free(struct repeats *repeats);
