/* The steps of side_by_side_build(), in order. */
#pragma once

#include "analysis/side_by_side.h"

/* Finds the code that counts for the function in each build, and its samples. */
MUST_CHECK struct error *side_by_side_find_parts(struct side_by_side *result,
						 const struct diff *diff,
						 const frame_list frames[SIDES],
						 enum code_syntax syntax);
/* Whether the instruction calls `callee`, or jumps to it. */
bool side_part_enters(const struct side_part *part, size_t instruction,
		      const struct side_part *callee);
/* Whether the instruction is inlined from a callee whose time `other` could not trace. */
bool side_lacks_counterpart(struct side_by_side *result, const struct side_part *part,
			    size_t instruction, const struct side_code *other);

/* A source line of one build. */
struct side_line {
	struct source_line source;
	const char *text;
	uint64_t shape; /* a bit for each kind of instruction in it */
	uint32_t row;	/* set by side_by_side_align() */
};

typedef VEC(struct side_line) side_lines;

/* Makes the result's `lines`, as yet without code. Each list is in order within each file. */
void side_by_side_align(struct side_by_side *result, side_lines lines[SIDES]);
