#include "base/text.h"
#include "render/about.h"
#include "render/diff.h"
#include "render/side_by_side.h"
#include "render/units.h"
#include "render/window.h"

enum {
	COLD_DIVISOR = 100, /* a row is cold below this fraction of the larger total */
	MAX_UNFOLDED = 3,   /* of cold instructions in a row, outside loops with samples */
	MAX_UNFOLDED_IN_LOOP = 8,
	MAX_COLD_LINES = 2,
	MAX_COLUMN_WIDTH = 64,
	PROSE_WIDTH = 100,
	MIN_AMOUNT_WIDTH = 8,
};

struct page {
	struct output *out; /* lines go here, or else to the sheet */
	struct buffer *text;
	const struct side_by_side *result;
	unsigned columns;
	size_t line_start;
	size_t amount_width;
	struct sheet *sheet;
	struct sheet_row row; /* what the current line stands for */
};

static const char *const side_names[] = { "Before", "After" };

/* Keeps it on one line, with single spaces. */
static void add_words(struct buffer *out, const char *text)
{
	for (text += strspn(text, " \t"); *text;) {
		size_t length = strcspn(text, " \t");
		text_add_printable(out, text, length);
		text += length + strspn(text + length, " \t");
		if (*text)
			buffer_add_char(out, ' ');
	}
}

static void pass_on(struct page *page)
{
	buffer_add_char(page->text, '\n');
	if (page->out)
		output_drain(page->out);
	else
		sheet_take_lines(page->sheet, page->row);
	page->row = (struct sheet_row){ 0 };
	page->line_start = page->text->size;
}

static void end_line(struct page *page)
{
	struct buffer *text = page->text;
	while (text->size > page->line_start && text->data[text->size - 1] == ' ')
		text->size--;
	if (page->out && page->columns)
		window_cut_text(text, page->line_start, page->columns);
	pass_on(page);
}

static void end_paragraph(struct page *page)
{
	window_wrap_text(page->text, page->line_start,
			 page->columns ? MIN(page->columns, PROSE_WIDTH) : 0);
	pass_on(page);
}

static void add_amount(const struct page *page, struct buffer *out, int which, uint64_t period)
{
	diff_write_amount(out, page->result->table, which, period);
}

static void add_amount_cell(const struct page *page, const struct side_row *row, int which)
{
	size_t start = page->text->size;
	if (!row->cells[which].is_present)
		buffer_add_char(page->text, '-');
	else if (!row->cells[which].cost.samples)
		buffer_add_char(page->text, '0');
	else
		add_amount(page, page->text, which, row->cells[which].cost.period);
	window_align_right(page->text, start, page->amount_width);
	buffer_add_char(page->text, ' ');
}

static void add_change_cells(const struct page *page, const struct side_row *row)
{
	uint64_t before = row->cells[0].cost.period;
	uint64_t after = row->cells[1].cost.period;
	size_t start = page->text->size;
	if (!row->is_incomparable && before != after)
		diff_write_delta(page->text, page->result->table, before, after);
	else if (row->is_incomparable && (before || after))
		buffer_add_text(page->text, "n/a");
	window_align_right(page->text, start, page->amount_width + 1);
	start = page->text->size;
	if (row->verdict != VERDICT_NOISE && before && after)
		diff_write_ratio(page->text, before, after);
	window_align_right(page->text, start, 7);
	buffer_format(page->text, " %c ", diff_verdict_mark(row->verdict));
}

static void add_figures(struct page *page, const struct side_row *row)
{
	page->row.tone =
		diff_tone(row->verdict, row->cells[1].cost.period > row->cells[0].cost.period);
	add_amount_cell(page, row, 0);
	add_amount_cell(page, row, 1);
	add_change_cells(page, row);
}

static void write_titles(struct page *page, const char *title)
{
	int width = (int)page->amount_width;
	end_line(page);
	buffer_format(page->text, "%*s %*s %*s%7s   %s", width, side_names[0], width, side_names[1],
		      width + 1, "Change", "Ratio", title);
	page->row.tone = TONE_TITLE;
	end_line(page);
}

static bool is_hot(const struct page *page, const struct side_row *row)
{
	const struct side_cell *totals = page->result->total.cells;
	uint64_t period = MAX(row->cells[0].cost.period, row->cells[1].cost.period);
	return row->verdict == VERDICT_SIGNIFICANT ||
	       period > MAX(totals[0].cost.period, totals[1].cost.period) / COLD_DIVISOR;
}

/* "blur.c:12", or "blur.c:12>15" for a line that moved. */
static void add_place(struct buffer *out, const struct side_row *row)
{
	const struct source_line *before = &row->cells[0].source;
	const struct source_line *source = &side_row_cell(row)->source;
	if (!source->file) {
		buffer_add_text(out, "(no line)");
		return;
	}
	add_words(out, basename(source->file));
	buffer_add_char(out, ':');
	if (before->file && before->line != source->line)
		buffer_format(out, "%u>", before->line);
	buffer_format(out, "%u", source->line);
}

static bool texts_differ(const struct side_row *row)
{
	const char *a = row->cells[0].text;
	const char *b = row->cells[1].text;
	if (!row->cells[0].is_present || !row->cells[1].is_present || (!a && !b))
		return false;
	return !a || !b || strcmp(a + strspn(a, " \t"), b + strspn(b, " \t")) != 0;
}

/* Text that holds for one build only says which. */
static void add_source(struct buffer *out, const struct side_row *row)
{
	add_place(out, row);
	bool differ = texts_differ(row);
	for (int which = 1; which >= 0; which--) {
		if (!row->cells[which].text)
			continue;
		buffer_add_text(out, !differ ? "  " : which ? "  after: " : "  before: ");
		add_words(out, row->cells[which].text);
		if (!differ)
			break;
	}
}

static void write_part(struct page *page, int which, const struct side_part *part)
{
	static const char *const phrases[] = { "", "inlined into ", "with its calls to " };
	buffer_format(page->text, "  %s", phrases[part->kind]);
	AUTO(buffer_free) struct buffer label = { 0 };
	frame_add_label(&label, part->annotation.frame);
	add_words(page->text, buffer_string(&label));
	buffer_add_text(page->text, " in ");
	add_words(page->text, frame_dso(part->annotation.frame));
	buffer_add_text(page->text, ": ");
	units_add_counted(page->text, part->instruction_count, "instruction");
	if (part->cost.samples || !part->untraced.samples) {
		buffer_add_text(page->text, ", ");
		add_amount(page, page->text, which, part->cost.period);
	}
	if (part->untraced.samples) {
		buffer_add_text(page->text, "; ");
		add_amount(page, page->text, which, part->untraced.period);
		buffer_add_text(page->text,
				" is left out, as the recording cannot tell who called");
		buffer_add_text(page->text, ". That takes complete call stacks");
	}
	end_paragraph(page);
}

static void write_side(struct page *page, int which)
{
	const struct side_code *side = &page->result->sides[which];
	buffer_format(page->text, "%s: ", side_names[which]);
	if (side->parts.count)
		units_add_counted(page->text, page->result->total.cells[which].cost.samples,
				  "sample");
	else
		buffer_add_text(page->text,
				"no samples. If it was inlined, build with -g to find its copies");
	if (side->parts.count && !side->has_lines)
		buffer_add_text(page->text,
				", without debug information. Build with -g to compare by line, "
				"and to allow for inlining");
	end_paragraph(page);
	VEC_FOR_EACH(part, &side->parts)
		write_part(page, which, part);
	const struct quality *quality = &side->profile->quality;
	if (quality->lost_samples || quality->throttles) {
		buffer_add_text(page->text, "  ");
		quality_write_text(page->text, quality);
		end_paragraph(page);
	}
}

static void write_loops(struct page *page)
{
	const struct side_by_side *result = page->result;
	write_titles(page, "Total and loops");
	add_figures(page, &result->total);
	add_words(page->text, result->name);
	end_line(page);
	for (size_t i = 0; i < result->loops.count; i++) {
		const struct side_row *loop = &result->loops.items[i];
		if (!is_hot(page, loop))
			continue;
		add_figures(page, loop);
		buffer_repeat(page->text, ' ', 2 * (size_t)MIN(loop->depth - 1, 8));
		buffer_format(page->text, "L%zu ", i + 1);
		if (side_row_cell(loop)->source.file)
			add_source(page->text, loop);
		end_line(page);
	}
}

static void write_lines(struct page *page)
{
	const struct side_row *lines = page->result->lines.items;
	size_t count = page->result->lines.count;
	write_titles(page, "Lines");
	for (size_t i = 0, end = 0; i < count; end_line(page)) {
		for (end = MAX(end, i); end < count && !is_hot(page, &lines[end]);)
			end++;
		if (end - i <= MAX_COLD_LINES) {
			page->row =
				(struct sheet_row){ .subject = SUBJECT_LINE, .index = (uint32_t)i };
			add_figures(page, &lines[i]);
			add_source(page->text, &lines[i++]);
			continue;
		}
		page->row.tone = TONE_FAINT;
		struct side_row sum = { 0 };
		size_t first = i;
		for (; i < end; i++) {
			FOR_EACH_SIDE(which) {
				sum.cells[which].is_present |= lines[i].cells[which].is_present;
				diff_amount_add(&sum.cells[which].cost, lines[i].cells[which].cost);
			}
		}
		add_amount_cell(page, &sum, 0);
		add_amount_cell(page, &sum, 1);
		buffer_format(page->text, "%*s... %zu cold lines", (int)page->amount_width + 11, "",
			      end - first);
	}
}

/* One build's instructions for a line, taken a text line at a time. */
struct column {
	int which;
	const struct side_instruction *at, *end;
	const struct side_instruction *shown_until;
};

static bool is_in_hot_loop(const struct page *page, const struct side_instruction *instruction)
{
	return instruction->loop != NO_INDEX &&
	       is_hot(page, &page->result->loops.items[instruction->loop]);
}

/* Folds the next instructions if they are a long stretch without samples. */
static bool fold_instructions(const struct page *page, struct column *column, struct buffer *out)
{
	if (column->at < column->shown_until)
		return false;
	const struct side_instruction *end = column->at;
	bool in_loop = is_in_hot_loop(page, end);
	while (end < column->end && !end->cost.samples && is_in_hot_loop(page, end) == in_loop)
		end++;
	column->shown_until = end;
	if (end - column->at <= (in_loop ? MAX_UNFOLDED_IN_LOOP : MAX_UNFOLDED))
		return false;
	buffer_format(out, "%*s ... %td without samples", (int)page->amount_width, "",
		      end - column->at);
	column->at = end;
	return true;
}

static void add_instruction(const struct page *page, struct column *column, struct buffer *out)
{
	if (column->at == column->end || fold_instructions(page, column, out))
		return;
	const struct side_instruction *instruction = column->at++;
	size_t start = out->size;
	if (instruction->cost.samples)
		add_amount(page, out, column->which, instruction->cost.period);
	window_align_right(out, start, page->amount_width);
	if (is_in_hot_loop(page, instruction))
		buffer_format(out, " L%-2u", instruction->loop + 1);
	else
		buffer_repeat(out, ' ', 4);
	/* In a narrow terminal, the room goes to the instruction. */
	if (!page->columns || page->columns >= PROSE_WIDTH) {
		buffer_add_hex(out, instruction->code->address, 5, ' ');
		buffer_add_char(out, ' ');
	}
	add_words(out, instruction->code->text);
}

static struct column column_of(const struct page *page, const struct side_row *line, int which)
{
	const struct side_cell *cell = &line->cells[which];
	const struct side_instruction *first =
		page->result->sides[which].instructions.items + cell->first;
	return (struct column){ which, first, first + cell->instruction_count, first };
}

static size_t left_width(const struct page *page)
{
	struct buffer cell = { 0 };
	size_t width = page->amount_width + strlen(" Before");
	VEC_FOR_EACH(line, &page->result->lines) {
		struct column column = column_of(page, line, 0);
		for (; is_hot(page, line) && column.at < column.end; cell.size = 0) {
			add_instruction(page, &column, &cell);
			width = MAX(width, window_text_width(&cell, 0));
		}
	}
	buffer_free(&cell);
	return MIN(width, page->columns ? MAX(page->columns, 23) / 2 - 1 : MAX_COLUMN_WIDTH);
}

static void end_left_column(struct page *page, size_t width)
{
	size_t used = page->columns ? window_cut_text(page->text, page->line_start, width)
				    : window_text_width(page->text, page->line_start);
	buffer_repeat(page->text, ' ', width - MIN(used, width));
	buffer_add_text(page->text, " |");
}

static void write_instructions(struct page *page, const struct side_row *line, size_t width)
{
	end_line(page);
	add_source(page->text, line);
	page->row = (struct sheet_row){ TONE_SOURCE, SUBJECT_CODE_OF_LINE,
					(uint32_t)(line - page->result->lines.items) };
	end_line(page);
	FOR_EACH_SIDE(which) {
		add_amount_cell(page, line, which);
		buffer_add_text(page->text, which ? "after" : "before");
		if (!which)
			end_left_column(page, width);
	}
	page->row.tone = TONE_TITLE;
	end_line(page);
	struct column before = column_of(page, line, 0);
	struct column after = column_of(page, line, 1);
	while (before.at < before.end || after.at < after.end) {
		add_instruction(page, &before, page->text);
		end_left_column(page, width);
		add_instruction(page, &after, page->text);
		end_line(page);
	}
}

static bool has_unsure_rows(const struct side_by_side *result)
{
	bool found = result->total.verdict == VERDICT_UNSURE;
	VEC_FOR_EACH(loop, &result->loops)
		found |= loop->verdict == VERDICT_UNSURE;
	VEC_FOR_EACH(line, &result->lines)
		found |= line->verdict == VERDICT_UNSURE;
	return found;
}

static void write_legend(struct page *page)
{
	end_line(page);
	buffer_add_text(page->text,
			"* beyond sampling noise   - no such code   n/a not the same work");
	end_paragraph(page);
	if (has_unsure_rows(page->result)) {
		buffer_add_text(page->text, "? beyond noise, but missing samples or code without a "
					    "line could explain it");
		end_paragraph(page);
	}
	if (page->result->has_guessed_shifts) {
		buffer_add_text(page->text,
				"Lines moved (12>15). They are paired by their instructions, as "
				"only source that was compiled is read.");
		end_paragraph(page);
	}
}

static void write_heading(struct page *page)
{
	const struct event_profile *event = page->result->sides[1].event;
	add_words(page->text, page->result->name);
	buffer_add_text(page->text, ", by ");
	add_words(page->text, event->event->name);
	end_paragraph(page);
	FOR_EACH_SIDE(which)
		write_side(page, which);
}

static void write_page(struct page *page)
{
	const struct side_by_side *result = page->result;
	page->line_start = page->text->size;
	page->amount_width = MIN_AMOUNT_WIDTH;
	FOR_EACH_SIDE(which) {
		add_amount(page, page->text, which, result->total.cells[which].cost.period);
		page->amount_width = MAX(page->amount_width, page->text->size - page->line_start);
		page->text->size = page->line_start;
	}
	write_heading(page);
	write_loops(page);
	if (result->lines.count && side_row_cell(result->lines.items)->source.file)
		write_lines(page);
	write_legend(page);
	size_t width = left_width(page);
	VEC_FOR_EACH(line, &result->lines)
		if (is_hot(page, line))
			write_instructions(page, line, width);
}

void side_by_side_write_text(struct output *out, const struct side_by_side *result,
			     unsigned columns)
{
	write_page(&(struct page){ out, &out->text, result, columns });
}

void side_by_side_lay_out(struct sheet *out, const struct side_by_side *result, unsigned columns)
{
	write_page(&(struct page){ NULL, &out->text, result, columns, .sheet = out });
}
