/* The lines of the report's view: its rows, and under each the branches that the user opened. */
#pragma once

#include "analysis/explore.h"

enum side {
	SIDE_CALLERS,
	SIDE_CALLEES,
	SIDE_COUNT
};

struct outline_line {
	uint32_t row; /* in the event's table */
	enum {
		LINE_ROW,
		LINE_HEADING,
		LINE_CALL
	} kind;
	enum side side;
	const struct call_node *node; /* for a call */
	uint32_t indent;
	char mark; /* '+' if it can be opened, '-' if it is open, or a space */
};

/* All zeros but `explorer` is empty. */
struct outline {
	const struct explorer *explorer;
	VEC(struct outline_line) lines;
	VEC(struct opened_row *) opened; /* by row; NULL until it is first opened */
};

/* Closes everything. Call it whenever the explorer has changed. */
void outline_reset(struct outline *outline);
/* Opens or closes a line. Opening goes on while there is one way to go, or if `deeply` anyway. */
void outline_toggle(struct outline *outline, size_t line, bool deeply);
void outline_free(struct outline *outline);
