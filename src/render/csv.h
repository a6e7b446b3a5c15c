/* Writes comma-separated values, one record on each line. */
#pragma once

#include "render/output.h"

/* Set `out` and leave the rest zero. */
struct csv {
	struct output *out;
	bool needs_comma;
};

/*
 * NULL gives an empty cell. Text is escaped as for a terminal, and gets an apostrophe before it if
 * a spreadsheet would run it as a formula.
 */
void csv_text(struct csv *csv, const char *text);
void csv_unsigned(struct csv *csv, uint64_t value);
/* An empty cell unless `is_known`. */
void csv_maybe_unsigned(struct csv *csv, uint64_t value, bool is_known);
/* Starts a cell that the caller fills, with something that needs no quotes. */
struct buffer *csv_begin_cell(struct csv *csv);
void csv_end_line(struct csv *csv);
