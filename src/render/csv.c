#include "render/csv.h"

#include "base/text.h"

struct buffer *csv_begin_cell(struct csv *csv)
{
	if (csv->needs_comma)
		buffer_add_char(&csv->out->text, ',');
	csv->needs_comma = true;
	return &csv->out->text;
}

static void guard_formula(struct buffer *out, const char *text)
{
	char first = text[strspn(text, " ")];
	if (first && strchr("=+-@", first))
		buffer_add_char(out, '\'');
}

void csv_text(struct csv *csv, const char *text)
{
	struct buffer *out = csv_begin_cell(csv);
	if (!text)
		return;
	bool needs_quotes = strpbrk(text, ",;\"");
	if (needs_quotes)
		buffer_add_char(out, '"');
	guard_formula(out, text);
	while (*text) {
		size_t plain = strcspn(text, ";\"");
		text_add_printable(out, text, plain);
		text += plain;
		if (*text == '"') {
			buffer_add_text(out, "\"\"");
			text++;
		} else if (*text == ';') {
			/* Some spreadsheets start a new cell here, whatever the quotes. */
			buffer_add_char(out, *text++);
			guard_formula(out, text);
		}
	}
	if (needs_quotes)
		buffer_add_char(out, '"');
}

void csv_unsigned(struct csv *csv, uint64_t value)
{
	csv_maybe_unsigned(csv, value, true);
}

void csv_maybe_unsigned(struct csv *csv, uint64_t value, bool is_known)
{
	struct buffer *out = csv_begin_cell(csv);
	if (is_known)
		buffer_add_decimal(out, value, 0, ' ');
}

void csv_end_line(struct csv *csv)
{
	buffer_add_char(&csv->out->text, '\n');
	csv->needs_comma = false;
	output_drain(csv->out);
}
