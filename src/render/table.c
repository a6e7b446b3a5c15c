#include "render/table.h"

enum {
	GAP = 2,
	/* Where nothing may be cut, a longer name pushes its line out instead of widening all. */
	MAX_PADDED_WIDTH = 48,
	MIN_CUT_WIDTH = 6,
	/* The last column is the most specific, so it gets this many times the room of another. */
	LAST_COLUMN_WEIGHT = 3,
};

#define TITLE_ROW SIZE_MAX

void table_add_number_column(struct table *table, const char *title, int id)
{
	VEC_PUSH(&table->columns, (struct table_column){ title, id, true });
}

void table_add_text_column(struct table *table, const char *title, int id)
{
	VEC_PUSH(&table->columns, (struct table_column){ title, id, false });
}

/* Its width matters to nothing, so its cells need no measuring. */
static bool is_open_ended(const struct table *table, const struct table_column *column)
{
	return !table->max_width && !column->is_number && column == VEC_LAST(&table->columns);
}

static struct table_column *roomiest_text_column(struct table *table)
{
	struct table_column *roomiest = NULL;
	size_t most = 0;
	VEC_FOR_EACH(column, &table->columns) {
		size_t room = column->width;
		if (column != VEC_LAST(&table->columns))
			room *= LAST_COLUMN_WEIGHT;
		if (!column->is_number && column->width > MIN_CUT_WIDTH && room > most) {
			roomiest = column;
			most = room;
		}
	}
	return roomiest;
}

static void narrow(struct table *table)
{
	size_t total = 0;
	VEC_FOR_EACH(column, &table->columns)
		total += column->width + GAP;
	for (struct table_column *column;
	     total > table->max_width + GAP && (column = roomiest_text_column(table)); total--)
		column->width--;
}

void table_measure(struct table *table)
{
	AUTO(buffer_free) struct buffer cell = { 0 };
	size_t text_limit = table->max_width ? table->max_width : MAX_PADDED_WIDTH;
	VEC_FOR_EACH(column, &table->columns) {
		column->width = strlen(column->title);
		if (is_open_ended(table, column))
			continue;
		for (size_t row = 0; row < table->row_count; row++) {
			cell.size = 0;
			table->write_cell(&cell, table->context, row, column->id);
			if (cell.size <= column->width)
				continue;
			size_t width = window_text_width(&cell, 0);
			column->width = MAX(column->width, width);
			if (width != cell.size && !table->locale)
				table->locale = window_open_locale();
		}
		if (!column->is_number)
			column->width = MIN(column->width, text_limit);
	}
	if (table->max_width)
		narrow(table);
}

static void align(const struct table *table, const struct table_column *column, struct buffer *out,
		  size_t start)
{
	if (column->is_number) {
		window_align_right(out, start, column->width);
		return;
	}
	size_t width = table->max_width ? window_cut_text(out, start, column->width)
					: window_text_width(out, start);
	if (width < column->width && column != VEC_LAST(&table->columns))
		buffer_repeat(out, ' ', column->width - width);
}

void table_write_row(const struct table *table, size_t row, struct buffer *out)
{
	VEC_FOR_EACH(column, &table->columns) {
		if (column != table->columns.items)
			buffer_repeat(out, ' ', GAP);
		size_t start = out->size;
		if (row == TITLE_ROW)
			buffer_add_text(out, column->title);
		else
			table->write_cell(out, table->context, row, column->id);
		if (!is_open_ended(table, column))
			align(table, column, out, start);
	}
	buffer_add_char(out, '\n');
}

void table_write_titles(const struct table *table, struct buffer *out)
{
	table_write_row(table, TITLE_ROW, out);
}

void table_free(struct table *table)
{
	VEC_FREE(&table->columns);
	if (table->locale)
		freelocale(table->locale);
	table->locale = NULL;
}
