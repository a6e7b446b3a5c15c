/* A table's stacks as the boxes of a flame graph. */
#pragma once

#include "analysis/call_tree.h"

struct flame_box {
	uint64_t start, period; /* along the graph */
	uint64_t samples;
	frame_id frame; /* means nothing in box 0, which stands for all samples */
	uint32_t parent, level;
	uint32_t widest_child; /* or 0 */
};

struct flame_layout {
	VEC(struct flame_box) boxes; /* by level, and then from left to right */
	VEC(uint32_t) level_ends;    /* into `boxes` */
};

/* Of the samples in `dso`, or all if that is NULL. Boxes under 0.01% of those are left out. */
void flame_layout_build(struct flame_layout *out, const struct report_table *table, const char *dso,
			bool is_inverted);
void flame_layout_free(struct flame_layout *layout);
