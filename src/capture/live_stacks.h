/*
 * Unwinds samples while the recording runs. A thread of its own does it, so that the rings are
 * emptied on time even while a large binary's tables load.
 */
#pragma once

#include "binary/binary.h"
#include "capture/sampler.h"

struct live_stacks;

/* NULL if no event needs it. */
struct live_stacks *live_stacks_new(const struct sampler *sampler, struct file_source files);
void live_stacks_free(struct live_stacks *live);

/* As ring_take(). What it gives must go through live_stacks_divert(). */
void live_stacks_take(const struct live_stacks *live, struct ring *ring, struct buffer *out);
/* Takes the samples that have stack copies out of `records`, and notes changes to processes. */
void live_stacks_divert(struct live_stacks *live, struct buffer *records);
/* Call it after each pass over all rings. The last call waits until all samples are done. */
void live_stacks_end_pass(struct live_stacks *live, bool is_last);
/* Adds finished samples to `out`. Returns how many passes have by now been given back in full. */
uint64_t live_stacks_collect(struct live_stacks *live, struct buffer *out);
/* The samples that lost their user stack because too many others were waiting. */
uint64_t live_stacks_skipped(const struct live_stacks *live);
