/* The frames that one address stands for when code was inlined there. Private to a resolver. */
#pragma once

#include "base/map.h"
#include "profile/frames.h"

/* Chains run from the innermost inlined function to the real one, and share their outer parts. */
struct inline_link {
	frame_id frame;
	uint32_t outer; /* 0 after the real function */
};

/* All zeros, but for the first two, is empty. */
struct inline_chains {
	struct frame_table *frames;
	bool keeps_lines;
	VEC(struct inline_link) links; /* counted from 1 */
	struct map link_numbers;
	VEC(const struct inline_call *) calls; /* room to work in */
};

/* The first link for `offset` in the frame `real`, which has no line. 0 if nothing is inlined. */
uint32_t inline_chains_find(struct inline_chains *chains, struct binary *binary, frame_id real,
			    uint64_t offset);
void inline_chains_free(struct inline_chains *chains);

static inline struct inline_link inline_chains_at(const struct inline_chains *chains, uint32_t link)
{
	return chains->links.items[link - 1];
}
