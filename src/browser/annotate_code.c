#include "browser/annotate_code.h"

#include "browser/rows.h"
#include "render/annotate_text.h"

struct hot_instruction {
	uint64_t period; /* of the chosen event */
	double heat;
	uint32_t index;
};

struct code_view {
	struct view view;
	struct code_source *source;
	struct annotate_style style;
	struct annotation annotation;
	VEC(struct hot_instruction) hottest; /* all that have samples, in order */
	size_t rank;			     /* of the one that was visited last */
	VEC(uint32_t) trail;		     /* the jumps that were followed */
	enum annotate_part part;
	uint32_t left_at; /* the instruction to return to from the subtotals */
	struct sheet sheet;
	size_t first_row; /* after the titles that stay in place */
};

enum {
	TITLE_ROW = 1
};

static size_t count_rows(struct view *view)
{
	struct code_view *code = (struct code_view *)view;
	return code->sheet.rows.count - code->first_row;
}

static struct sheet_row row_at(struct code_view *code, size_t row)
{
	if (row >= count_rows(&code->view))
		return (struct sheet_row){ 0 };
	return code->sheet.rows.items[code->first_row + row];
}

static void lay_out(struct code_view *code, enum annotate_part part)
{
	sheet_free(&code->sheet);
	struct annotate_style style = code->style;
	style.unfold |= !code->hottest.count;
	annotate_lay_out(&code->sheet, &code->annotation, &style, part);
	code->part = part;
	code->first_row = 0;
	while (part == ANNOTATE_LISTING && code->first_row < code->sheet.rows.count &&
	       code->sheet.rows.items[code->first_row].subject == SUBJECT_NONE)
		code->first_row++;
	if (part == ANNOTATE_SUBTOTALS)
		code->first_row = MIN(code->sheet.rows.count, TITLE_ROW + 1);
}

/* The row of an instruction, or of the fold that hides it. */
static size_t row_of(struct code_view *code, uint32_t instruction)
{
	size_t row = 0;
	while (row + 1 < count_rows(&code->view) && row_at(code, row + 1).index <= instruction)
		row++;
	return row;
}

/* Lays the listing out again, with `instruction` where the cursor was on the screen. */
static void show_listing(struct code_view *code, uint32_t instruction)
{
	size_t from_top = code->view.cursor - MIN(code->view.cursor, code->view.top);
	lay_out(code, ANNOTATE_LISTING);
	code->view.cursor = row_of(code, instruction);
	code->view.top = code->view.cursor - MIN(code->view.cursor, from_top);
}

static void go_to(struct code_view *code, uint32_t instruction)
{
	if (code->part != ANNOTATE_LISTING)
		lay_out(code, ANNOTATE_LISTING);
	if (row_at(code, row_of(code, instruction)).subject == SUBJECT_FOLD) {
		code->style.unfold = true;
		show_listing(code, instruction);
	}
	code->view.cursor = row_of(code, instruction);
}

static void go_to_rank(struct code_view *code, struct browser *browser, size_t rank)
{
	if (!code->hottest.count) {
		browser_tell(browser, "This function has no samples");
		return;
	}
	code->rank = rank % code->hottest.count;
	go_to(code, code->hottest.items[code->rank].index);
	browser_tell(browser, "Hottest instruction %zu of %zu  Tab next  Shift-Tab previous",
		     code->rank + 1, code->hottest.count);
}

static void follow(struct code_view *code, struct browser *browser, uint32_t index)
{
	const struct annotated_instruction *from = &code->annotation.instructions.items[index];
	struct frame callee = *code->annotation.frame;
	uint64_t offset = from->code->target - callee.function.address + callee.function.start;
	if (from->target != NO_INDEX) {
		VEC_PUSH(&code->trail, index);
		go_to(code, from->target);
	} else if (from->code->flow == FLOW_NEXT || from->code->flow == FLOW_END) {
		browser_tell(browser, "Enter follows a jump or a call, and this is neither");
	} else if (!from->code->has_target) {
		browser_tell(browser, "Where this goes is decided only when it runs");
	} else if (binary_find_function(callee.binary, offset, &callee.function)) {
		code_view_push(browser, code->source, &callee);
	} else {
		browser_tell(browser, "No known function is at that address");
	}
}

static bool is_part_of(const struct annotated_instruction *instruction, struct sheet_row row)
{
	return (row.subject == SUBJECT_LINE ? instruction->line : instruction->block) == row.index;
}

static void enter(struct code_view *code, struct browser *browser)
{
	struct sheet_row row = row_at(code, code->view.cursor);
	if (row.subject == SUBJECT_INSTRUCTION) {
		follow(code, browser, row.index);
	} else if (row.subject == SUBJECT_FOLD) {
		go_to(code, row.index);
	} else if (row.subject == SUBJECT_LOOP) {
		go_to(code, code->annotation.loops.items[row.index].header);
	} else if (row.subject == SUBJECT_LINE || row.subject == SUBJECT_BLOCK) {
		VEC_FOR_EACH(hot, &code->hottest) {
			if (is_part_of(&code->annotation.instructions.items[hot->index], row)) {
				go_to(code, hot->index);
				break;
			}
		}
	}
}

static void switch_part(struct code_view *code, struct browser *browser)
{
	if (code->part == ANNOTATE_SUBTOTALS) {
		go_to(code, code->left_at);
		return;
	}
	code->left_at = row_at(code, code->view.cursor).index;
	lay_out(code, ANNOTATE_SUBTOTALS);
	code->view.cursor = 0;
	if (count_rows(&code->view))
		return;
	show_listing(code, code->left_at);
	browser_tell(browser, "This function has no loops, lines or blocks to add up");
}

static bool go_back(struct code_view *code, struct browser *browser, uint32_t key)
{
	if (code->part == ANNOTATE_SUBTOTALS)
		switch_part(code, browser);
	else if (code->trail.count && key != 'q')
		go_to(code, code->trail.items[--code->trail.count]);
	else
		return false;
	return true;
}

static bool change_style(struct annotate_style *style, uint32_t key)
{
	if (key == 't') {
		/* Shares, then periods, then samples, as in perf. */
		bool had_period = style->with_period;
		style->with_period = !had_period && !style->with_samples;
		style->with_samples = had_period;
	} else if (key == 'p') {
		style->percent.is_global = !style->percent.is_global;
	} else if (key == 's') {
		style->with_source = !style->with_source;
	} else if (key == 'f' || key == '+') {
		style->unfold = !style->unfold;
	} else {
		return false;
	}
	return true;
}

static bool take_key(struct view *view, struct browser *browser, uint32_t key)
{
	struct code_view *code = (struct code_view *)view;
	if (key == KEY_IS_LEFT || key == KEY_IS_ESCAPE || key == KEY_IS_BACKSPACE || key == 'q')
		return go_back(code, browser, key);
	if (key == KEY_IS_ENTER || key == KEY_IS_RIGHT) {
		enter(code, browser);
	} else if (key == 'H') {
		go_to_rank(code, browser, 0);
	} else if (key == '\t') {
		go_to_rank(code, browser, code->rank + 1);
	} else if (key == KEY_IS_BACK_TAB) {
		go_to_rank(code, browser, code->rank + code->hottest.count - 1);
	} else if (key == 'l') {
		switch_part(code, browser);
	} else if (change_style(&code->style, key)) {
		code->source->style = code->style;
		if (code->part == ANNOTATE_LISTING)
			show_listing(code, row_at(code, view->cursor).index);
		else
			lay_out(code, code->part);
		if (key == 'p')
			browser_tell(browser, "Shares are of the %s",
				     code->style.percent.is_global ? "recording" : "function");
	} else {
		return false;
	}
	return true;
}

static void write_title(struct view *view, struct line *out, unsigned width)
{
	const struct frame *frame = ((struct code_view *)view)->annotation.frame;
	frame_write_text(&out->text, frame);
	window_cut_text(&out->text, 0, MAX(width * 3 / 4, 8));
	buffer_add_text(&out->text, " in ");
	name_write_text(&out->text, frame_dso(frame));
}

/* With several events this is the line of their names. */
static void write_heading(struct view *view, struct line *out, UNUSED unsigned width)
{
	struct code_view *code = (struct code_view *)view;
	if (code->sheet.rows.count > TITLE_ROW)
		line_add_sheet_row(out, &code->sheet, TITLE_ROW);
}

static void write_footer(struct view *view, struct line *out, UNUSED unsigned width)
{
	struct code_view *code = (struct code_view *)view;
	const struct profile *profile = &code->source->profile;
	if (!code->hottest.count) {
		buffer_add_text(&out->text, "No samples that count fell in this function");
		return;
	}
	size_t event = code->source->event;
	if (!code->annotation.costs[event].samples)
		for (event = 0; !code->annotation.costs[event].samples;)
			event++;
	line_style(out, STYLE_WARM);
	if (profile->quality.lost_samples)
		buffer_add_text(&out->text, "Samples were lost. ");
	if (annotate_has_skid(&profile->events.items[event]))
		buffer_add_text(&out->text, "Samples skid: trust loops. ");
	line_style(out, STYLE_PLAIN);
	annotate_add_total(&out->text, &profile->events.items[event],
			   code->annotation.costs[event]);
}

static void write_row(struct view *view, size_t row, struct line *out, UNUSED unsigned width)
{
	struct code_view *code = (struct code_view *)view;
	line_add_sheet_row(out, &code->sheet, code->first_row + row);
}

static void free_view(struct view *view)
{
	struct code_view *code = (struct code_view *)view;
	annotation_free(&code->annotation);
	VEC_FREE(&code->hottest);
	VEC_FREE(&code->trail);
	sheet_free(&code->sheet);
	free(code);
}

static const struct key_help help[] = {
	{ "Enter Right", "Follow a jump or a call, unfold, or go to a subtotal's code" },
	{ "Left Esc", "Return from the last jump" },
	{ "H", "Go to the hottest instruction" },
	{ "Tab Shift-Tab", "Go to the next or previous hottest" },
	{ "l", "Switch to the subtotals by loop, line and block, and back" },
	{ "t", "Show shares, total period or samples" },
	{ "p", "Show shares of the function or of the recording" },
	{ "s", "Show or hide the source" },
	{ "f +", "Fold or unfold what has no samples" },
	{ 0 },
};

static const struct view_type code_type = {
	VIEW_FUNCTIONS,
	.write_heading = write_heading,
	.write_footer = write_footer,
	.hints = "Enter follow  Left back  Tab hottest  l loops  t period  f fold  ? help  q close",
	.help = help,
};

static int compare_hot(const void *left, const void *right)
{
	const struct hot_instruction *a = left;
	const struct hot_instruction *b = right;
	if (a->period != b->period)
		return COMPARE(b->period, a->period);
	return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->index, b->index);
}

static void rank_instructions(struct code_view *code)
{
	const struct annotation *annotation = &code->annotation;
	for (uint32_t i = 0; i < annotation->instructions.count; i++) {
		const struct cost *costs = annotation->instructions.items[i].costs;
		if (costs_have_samples(annotation, costs))
			VEC_PUSH(&code->hottest,
				 (struct hot_instruction){ costs[code->source->event].period,
							   costs_heat(annotation, costs), i });
	}
	VEC_SORT(&code->hottest, compare_hot);
}

static struct error *annotate(struct annotation *out, const struct code_source *source,
			      const struct frame *part)
{
	/* A report's frame may be one line or one instruction of the function. */
	struct frame whole = *part;
	whole.srcline = NULL;
	whole.offset = 0;
	if (whole.is_truncation)
		return error_new("this marks a stack that was cut short");
	struct frame_table *frames = source->profile.replay->frames;
	frame_id id = frame_table_add(frames, &whole);
	struct annotation_options options = { source->syntax, true };
	if (whole.has_function)
		return annotation_build(out, &source->choice.entries, id, &options);
	return annotate_function(out, &source->choice, &(struct chosen_function){ id, &whole },
				 &options);
}

struct error *code_view_new(struct view **out, struct code_source *source,
			    const struct frame *function)
{
	struct code_view *code = xcalloc(1, sizeof(*code));
	*code = (struct code_view){ { &code_type }, source, .style = source->style };
	struct error *error = annotate(&code->annotation, source, function);
	if (error) {
		free_view(&code->view);
		return error;
	}
	rank_instructions(code);
	lay_out(code, ANNOTATE_LISTING);
	code->view.cursor = row_of(code, code->hottest.count ? code->hottest.items[0].index : 0);
	*out = &code->view;
	return NULL;
}

void code_view_push(struct browser *browser, struct code_source *source,
		    const struct frame *function)
{
	struct view *view = NULL;
	struct error *error = code_view_new(&view, source, function);
	if (error)
		browser_show_text(browser, "No code to show", error->message);
	else
		browser_push(browser, view);
	error_free(error);
}
