/*
 * Reads the maps of JIT compilers as they grow, on a thread of its own, and makes notes of the
 * lines for pages that were sampled. When a line appeared tells when its address was reused.
 */
#pragma once

#include "base/buffer.h"
#include "base/warnings.h"

enum {
	PAGE_BITS = 12 /* no mapping starts or ends within such a page */
};

struct jit_follower;
struct jit_process;

NEVER_NULL struct jit_follower *jit_follower_new(struct warnings *warnings);
/* For a process that mapped anonymous code at `time`. Valid as long as the follower. */
NEVER_NULL struct jit_process *jit_follower_add(struct jit_follower *follower, uint32_t pid,
						uint64_t time);
void jit_follower_want(struct jit_follower *follower, struct jit_process *process, uint64_t page);
/* Gives the time of a record that has just arrived, since nobody can read the samples' clock. */
void jit_follower_set_clock(struct jit_follower *follower, uint64_t time);
/* Moves the notes that are ready to the end of `out`. */
void jit_follower_take_notes(struct jit_follower *follower, struct buffer *out);
/* Reads each map once more. */
void jit_follower_finish(struct jit_follower *follower);
void jit_follower_free(struct jit_follower *follower);
