/* Samples that carry registers and a stack copy, on their way to holding a plain call chain. */
#pragma once

#include "capture/sampler.h"
#include "perfdata/sample.h"

struct stack_event {
	struct event event; /* as the kernel writes it */
	uint8_t chain_offset;
	uint64_t most_frames; /* in a chain that the kernel made */
};

/* Tells which event a sample belongs to. It never changes, so threads may share it. */
struct stack_events {
	struct stack_event *items;
	struct map index_of_id;
};

/* Whether the event's stack copies are unwound while recording. */
bool is_unwound_live(const struct perf_event_attr *attr);
/* What the file says of an event: it describes the samples as they are stored. */
struct perf_event_attr stored_attr(struct perf_event_attr attr);

void stack_events_init(struct stack_events *events, const struct sampler *sampler);
void stack_events_free(struct stack_events *events);
/* NULL unless the record is a sample to unwind. */
const struct stack_event *stack_event_of(const struct stack_events *events, const uint8_t *record);

/* As ring_take(), but leaves behind the part of each stack copy that the kernel did not fill. */
void take_trimmed(const struct stack_events *events, struct ring *ring, struct buffer *out);

/* Otherwise the kernel's chain is all there is: in a kernel thread, or a 32-bit program. */
static inline bool can_unwind(const struct sample *sample)
{
	return sample->user_abi == PERF_SAMPLE_REGS_ABI_64;
}

/*
 * Adds the stored form of `record`, which `sample` was parsed from. If it can be unwound, `user`
 * replaces the user part of its chain.
 */
void put_plain_sample(struct buffer *out, const struct stack_event *event, const uint8_t *record,
		      const struct sample *sample, struct words user, bool is_whole);
