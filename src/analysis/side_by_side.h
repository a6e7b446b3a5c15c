/* Two builds of one function, lined up by source line and by loop. */
#pragma once

#include "analysis/annotation.h"
#include "analysis/diff.h"

enum part_kind {
	PART_OWN,    /* the function, or a clone of it */
	PART_COPY,   /* its inlined copies in another function */
	PART_CALLEE, /* what it calls here, and has inlined somewhere in either build */
};

/* A real function, some or all of whose code counts for the compared one. */
struct side_part {
	enum part_kind kind;
	frame_id frame;
	const char *symbol;
	struct annotation annotation;
	uint32_t instruction_count;
	struct diff_amount cost;
	/* Of a callee: left out, because the recording cannot tell who called it. */
	struct diff_amount untraced;
	/* For each of the annotation's instructions. */
	bool *is_counted;
	struct diff_amount *costs;
};

struct side_instruction {
	const struct instruction *code;
	uint32_t part;
	uint32_t loop; /* the innermost of the result's `loops`, or NO_INDEX */
	struct diff_amount cost;
};

/* A source line, a loop or the whole, in one build. */
struct side_cell {
	bool is_present;
	struct source_line source; /* `file` is NULL if unknown */
	const char *text;	   /* NULL unless the source that was compiled is at hand */
	uint32_t first;		   /* of a line: where its code starts in `instructions` */
	uint32_t instruction_count;
	struct diff_amount cost;
};

struct side_row {
	struct side_cell cells[SIDES];
	enum diff_verdict verdict;
	bool is_incomparable; /* the two figures do not cover the same work */
	uint32_t depth;	      /* of a loop: 1 for an outermost one */
};

struct side_code {
	const struct profile *profile;
	const struct event_profile *event;
	VEC(struct side_part) parts;
	VEC(struct side_instruction) instructions; /* by line, then by part and address */
	bool has_lines;
};

/* All zeros is empty. */
struct side_by_side {
	const char *name;
	const struct diff_table *table;
	struct side_code sides[SIDES];
	struct side_row total;
	/* They sum to the total. The last may have no source; unless both builds have lines, it is
	 * the only one. */
	VEC(struct side_row) lines;
	VEC(struct side_row)
	loops;			 /* with their inner loops and the callees that were brought in */
	bool has_guessed_shifts; /* lines that moved were paired without both texts */
	struct intern_table names;
};

/*
 * Compares the diff's first event. Its profiles must be `by_offset` and `with_stacks`, and it must
 * outlive the result. Namesakes are taken together. Free the result also after a failure.
 */
MUST_CHECK struct error *side_by_side_build(struct side_by_side *out, const struct diff *diff,
					    const char *name, enum code_syntax syntax);
void side_by_side_free(struct side_by_side *result);

/* The later build's cell, unless it has no source line. */
static inline const struct side_cell *side_row_cell(const struct side_row *row)
{
	return &row->cells[row->cells[1].source.file != NULL];
}
