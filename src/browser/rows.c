#include "browser/rows.h"

void line_tone(struct line *out, enum tone tone)
{
	static const enum style styles[] = {
		[TONE_PLAIN] = STYLE_PLAIN, [TONE_TITLE] = STYLE_TITLE, [TONE_FAINT] = STYLE_FAINT,
		[TONE_SOURCE] = STYLE_COOL, [TONE_WARM] = STYLE_WARM,	[TONE_HOT] = STYLE_HOT,
		[TONE_BETTER] = STYLE_COOL,
	};
	line_style(out, styles[tone]);
}

void line_add_sheet_row(struct line *out, const struct sheet *sheet, size_t row)
{
	const struct sheet_row *at = &sheet->rows.items[row];
	const char *text = sheet->text.data + at->start;
	size_t start = MIN(at->margin_start, at->size);
	size_t end = MIN(at->margin_end, at->size);
	line_tone(out, at->tone);
	buffer_add(&out->text, text, start);
	line_style(out, STYLE_FAINT);
	buffer_add(&out->text, text + start, end - start);
	line_tone(out, at->tone);
	buffer_add(&out->text, text + end, at->size - end);
}

static void fit(struct table *table, unsigned width)
{
	if (table->max_width == width)
		return;
	table->max_width = width;
	table_measure(table);
	VEC_LAST(&table->columns)->width = SIZE_MAX;
}

void line_add_table_titles(struct line *out, struct table *table, unsigned width)
{
	fit(table, width);
	table_write_titles(table, &out->text);
	out->text.size--;
}

void line_add_table_row(struct line *out, struct table *table, size_t row, unsigned width)
{
	fit(table, width);
	table_write_row(table, row, &out->text);
	out->text.size--;
}
