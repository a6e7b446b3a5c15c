/* Which binaries of two recordings are builds of the same thing. Private to the matching. */
#pragma once

#include "analysis/diff_match.h"

/* The binaries of one name on each side. */
struct binary_pair {
	struct binary *binary[SIDES]; /* one of them, or NULL */
	bool has_many_builds;	      /* on one side */
	bool is_same_build;
};

struct binary_pairs {
	VEC(struct binary_pair) pairs;
	uint32_t *pair_of[SIDES]; /* for each frame */
};

/* `symbols` has, for each frame, a number for its name that both sides share, or NO_ID. */
void binary_pairs_build(struct binary_pairs *out, const struct matching *matching,
			uint32_t *const symbols[SIDES]);
void binary_pairs_free(struct binary_pairs *pairs);
