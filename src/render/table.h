/* Text in columns. Cells are asked for when they are needed, so no copy of the table is kept. */
#pragma once

#include "render/window.h"

struct table_column {
	const char *title;
	int id;		/* the owner's, to know the column by */
	bool is_number; /* aligned to the right, and never cut */
	size_t width;	/* set by table_measure() */
};

/* Appends a cell's text, already made printable. */
typedef void table_cell_writer(struct buffer *out, const void *context, size_t row, int column_id);

struct table {
	VEC(struct table_column) columns;
	size_t row_count;
	table_cell_writer *write_cell;
	const void *context;
	unsigned max_width; /* text is cut until a line fits; 0 for no limit */
	locale_t locale;    /* kept open once a cell needs it, which makes the others cheap */
};

void table_add_number_column(struct table *table, const char *title, int id);
void table_add_text_column(struct table *table, const char *title, int id);
/* Sets the widths. Call it once, before any line is written. */
void table_measure(struct table *table);
void table_write_titles(const struct table *table, struct buffer *out);
void table_write_row(const struct table *table, size_t row, struct buffer *out);
void table_free(struct table *table);
