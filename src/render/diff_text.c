#include <math.h>

#include "render/about.h"
#include "render/cells.h"
#include "render/diff.h"
#include "render/table.h"
#include "render/units.h"

/* The first three stand for two columns each, one for each side. */
enum column {
	COLUMN_AMOUNT = 0,
	COLUMN_SAMPLES = SIDES,
	COLUMN_PERIOD = 2 * SIDES,
	COLUMN_CHANGE = 3 * SIDES,
	COLUMN_RATIO,
	COLUMN_VERDICT,
	COLUMN_MARK,
	COLUMN_BINARY,
	COLUMN_SYMBOL,
};

enum {
	/* A blank line, the titles, the note on rows left out, and a blank line. */
	LINES_AROUND_ROWS = 4,
	PROMPT_LINES = 2,
	FEWEST_ROWS = 3,
};

static const char *const side_titles[SIDES] = { "Before", "After" };

void diff_write_amount(struct buffer *out, const struct diff_table *table, enum diff_side side,
		       uint64_t period)
{
	if (table->source[SIDE_BEFORE]->time_basis == TIME_UNKNOWN ||
	    table->source[SIDE_AFTER]->time_basis == TIME_UNKNOWN)
		units_add_count(out, period);
	else
		period_write_time(out, table->source[side], period);
}

void diff_write_delta(struct buffer *out, const struct diff_table *table, uint64_t before,
		      uint64_t after)
{
	uint64_t size = MAX(before, after) - MIN(before, after);
	if (size)
		buffer_add_char(out, after > before ? '+' : '-');
	if (size && table->source[SIDE_AFTER]->time_basis == TIME_MEASURED)
		units_add_duration(out, size);
	else
		units_add_count(out, size);
}

void diff_write_ratio(struct buffer *out, uint64_t before, uint64_t after)
{
	if (before && after) {
		uint64_t hundredths =
			(uint64_t)fmin((double)after * 100 / (double)before + 0.5, 1e18);
		buffer_add_decimal(out, hundredths / 100, 0, ' ');
		buffer_add_char(out, '.');
		buffer_add_decimal(out, hundredths % 100, 2, '0');
		buffer_add_char(out, 'x');
	} else if (before || after) {
		buffer_add_text(out, after ? "new" : "gone");
	}
}

static void write_change(struct buffer *out, const struct diff_cells *cells,
			 const struct diff_row *row)
{
	if (!cells->diff->options.as_shares) {
		diff_write_delta(out, cells->table, row->amounts[SIDE_BEFORE].period,
				 row->amounts[SIDE_AFTER].period);
		return;
	}
	double change = diff_share(cells->table, row, SIDE_AFTER) -
			diff_share(cells->table, row, SIDE_BEFORE);
	if (isnan(change))
		buffer_add_char(out, '-');
	else
		buffer_format(out, "%+.2f%%", 100 * change);
}

static void write_side(struct buffer *out, const struct diff_cells *cells,
		       const struct diff_row *row, int column)
{
	enum diff_side side = column % SIDES;
	const struct diff_amount *amount = &row->amounts[side];
	if (column >= COLUMN_SAMPLES)
		buffer_add_decimal(out, column >= COLUMN_PERIOD ? amount->period : amount->samples,
				   0, ' ');
	else if (cells->diff->options.as_shares)
		units_add_share(out, amount->period, cells->table->source[side]->period);
	else
		diff_write_amount(out, cells->table, side, amount->period);
}

static void write_cell(struct buffer *out, const void *context, size_t number, int column)
{
	const struct diff_cells *cells = context;
	const struct matching *matching = &cells->diff->matching;
	const struct diff_row *row = &cells->table->rows.items[number];
	switch (column) {
	case COLUMN_CHANGE:
		write_change(out, cells, row);
		break;
	case COLUMN_RATIO:
		diff_write_ratio(out, row->amounts[SIDE_BEFORE].period,
				 row->amounts[SIDE_AFTER].period);
		break;
	case COLUMN_VERDICT:
		buffer_add_text(out, diff_verdict_name(row->verdict));
		break;
	case COLUMN_MARK:
		buffer_add_char(out, diff_verdict_mark(row->verdict));
		break;
	case COLUMN_BINARY:
		name_write_text(out,
				frame_dso(matching_frame(matching, row->function, SIDE_AFTER)));
		break;
	case COLUMN_SYMBOL:
		cells->scratch->size = 0;
		matching_add_label(cells->scratch, matching, row->function);
		name_write_text(out, buffer_string(cells->scratch));
		break;
	default:
		write_side(out, cells, row, column);
	}
}

void diff_fill_table(struct table *text, const struct diff_cells *cells,
		     const struct diff_style *style)
{
	text->write_cell = write_cell;
	text->context = cells;
	bool as_shares = cells->diff->options.as_shares;
	bool in_cycles = !as_shares && event_is_cycles(cells->table->source[SIDE_AFTER]->event);
	FOR_EACH_SIDE(side)
		table_add_number_column(text, side_titles[side], COLUMN_AMOUNT + side);
	table_add_number_column(text, in_cycles ? "Change in cycles" : "Change", COLUMN_CHANGE);
	if (!as_shares)
		table_add_number_column(text, "Ratio", COLUMN_RATIO);
	if (style->with_samples) {
		table_add_number_column(text, "Samples before", COLUMN_SAMPLES + SIDE_BEFORE);
		table_add_number_column(text, "Samples after", COLUMN_SAMPLES + SIDE_AFTER);
	}
	if (style->with_period) {
		table_add_number_column(text, "Period before", COLUMN_PERIOD + SIDE_BEFORE);
		table_add_number_column(text, "Period after", COLUMN_PERIOD + SIDE_AFTER);
	}
	if (style->with_marks)
		table_add_number_column(text, "", COLUMN_MARK);
	else
		table_add_number_column(text, "Verdict", COLUMN_VERDICT);
	table_add_text_column(text, "Binary", COLUMN_BINARY);
	table_add_text_column(text, "Symbol", COLUMN_SYMBOL);
}

static void end_line(struct buffer *out, size_t start, const struct diff_style *style)
{
	buffer_add_char(out, '\n');
	window_wrap_text(out, start, style->window.columns);
}

static void write_total(struct buffer *out, const struct profile *profile,
			const struct event_profile *source)
{
	units_add_counted(out, source->samples, "sample");
	if (source->time_basis != TIME_MEASURED) {
		buffer_add_text(out, ", ");
		units_add_counted(out, source->period, "event");
	}
	if (source->time_basis != TIME_UNKNOWN) {
		buffer_add_text(out, ", ");
		period_write_time(out, source, source->period);
		buffer_add_text(out, " CPU time");
	}
	if (profile->duration_ns) {
		buffer_add_text(out, ", ");
		units_add_duration(out, profile->duration_ns);
		buffer_add_text(out, " wall time");
	}
}

void diff_write_total_change(struct buffer *out, const struct diff_table *table)
{
	static const char *const verdicts[] = {
		[VERDICT_NOISE] = "within sampling noise",
		[VERDICT_UNSURE] = "unsure, since samples are missing",
		[VERDICT_SIGNIFICANT] = "significant",
	};
	uint64_t before = table->source[SIDE_BEFORE]->period;
	uint64_t after = table->source[SIDE_AFTER]->period;
	buffer_add_text(out, "Total ");
	name_write_text(out, table->source[SIDE_AFTER]->event->name);
	buffer_add_text(out, ": ");
	diff_write_delta(out, table, before, after);
	if (before && after) {
		buffer_format(out, " (%+.1f%%, ", diff_growth(table));
		diff_write_ratio(out, before, after);
		buffer_add_char(out, ')');
	}
	buffer_format(out, ", %s", verdicts[table->verdict]);
}

static void write_summary(struct buffer *out, const struct diff *diff,
			  const struct diff_table *table, const struct diff_style *style)
{
	FOR_EACH_SIDE(side) {
		size_t start = out->size;
		buffer_format(out, "%s:%s", side_titles[side], side == SIDE_AFTER ? "  " : " ");
		name_write_text(out, diff->profile[side]->replay->recording->name);
		buffer_add_text(out, ", ");
		write_total(out, diff->profile[side], table->source[side]);
		end_line(out, start, style);
	}
	size_t start = out->size;
	diff_write_total_change(out, table);
	end_line(out, start, style);
}

static void write_qualities(struct buffer *out, const struct diff *diff,
			    const struct diff_style *style)
{
	FOR_EACH_SIDE(side) {
		size_t start = out->size;
		buffer_format(out, "%s. ", side_titles[side]);
		quality_write_text(out, &diff->profile[side]->quality);
		end_line(out, start, style);
	}
}

void diff_write_about(struct buffer *out, const struct diff *diff, const struct diff_style *style)
{
	VEC_FOR_EACH(table, &diff->tables)
		write_summary(out, diff, table, style);
	write_qualities(out, diff, style);
}

static size_t rows_that_fit(const struct diff *diff, const struct diff_style *style)
{
	if (!style->window.lines)
		return SIZE_MAX;
	AUTO(buffer_free) struct buffer prose = { 0 };
	diff_write_about(&prose, diff, style);
	size_t taken = PROMPT_LINES + diff->tables.count * LINES_AROUND_ROWS;
	for (size_t i = 0; i < prose.size; i++)
		taken += prose.data[i] == '\n';
	size_t left = style->window.lines - MIN(taken, style->window.lines);
	return MAX(left / MAX(diff->tables.count, 1), FEWEST_ROWS);
}

static void write_omissions(struct buffer *out, const struct diff_table *table, size_t shown)
{
	size_t significant = 0;
	for (size_t row = shown; row < table->rows.count; row++)
		significant += table->rows.items[row].verdict == VERDICT_SIGNIFICANT;
	buffer_add_text(out, "... ");
	units_add_counted(out, table->rows.count - shown, "more row");
	buffer_format(out, " with --stdio, %zu of them significant\n", significant);
}

static void write_rows(struct output *out, const struct diff *diff, const struct diff_table *table,
		       const struct diff_style *style)
{
	AUTO(buffer_free) struct buffer scratch = { 0 };
	const struct diff_cells cells = { diff, table, &scratch };
	size_t room = rows_that_fit(diff, style);
	AUTO(table_free)
	struct table text = {
		.row_count = MIN(table->rows.count, room),
		.max_width = style->window.columns,
	};
	diff_fill_table(&text, &cells, style);
	table_measure(&text);
	if (!style->only_rows) {
		buffer_add_char(&out->text, '\n');
		table_write_titles(&text, &out->text);
	}
	for (size_t row = 0; row < text.row_count; row++) {
		table_write_row(&text, row, &out->text);
		output_drain(out);
	}
	if (text.row_count < table->rows.count)
		write_omissions(&out->text, table, text.row_count);
}

void diff_write_text(struct output *out, const struct diff *diff, const struct diff_style *style)
{
	VEC_FOR_EACH(table, &diff->tables) {
		if (!style->only_rows)
			write_summary(&out->text, diff, table, style);
		if (table->rows.count)
			write_rows(out, diff, table, style);
		if (!style->only_rows || table != VEC_LAST(&diff->tables))
			buffer_add_char(&out->text, '\n');
	}
	if (!style->only_rows)
		write_qualities(&out->text, diff, style);
}
