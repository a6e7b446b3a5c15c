#include "browser/report.h"

#include "browser/flame.h"
#include "browser/report_outline.h"
#include "browser/rows.h"
#include "render/annotate_layout.h"
#include "render/report.h"
#include "render/units.h"

/* The ids below these are sort keys. */
enum column {
	COLUMN_TOTAL = SORT_KEY_COUNT,
	COLUMN_TOTAL_TIME,
	COLUMN_SELF,
	COLUMN_SELF_TIME,
	COLUMN_SAMPLES,
};

enum {
	MEASURED_ROWS = 300,
	WIDE_ENOUGH_FOR_BOTH_TIMES = 110,
	MARK_WIDTH = 2,
};

struct report_view {
	struct view view;
	struct report_session session;
	struct outline outline;
	struct table columns;
	unsigned measured_for; /* the width of the screen, or 0 */
	bool with_samples, with_period;
};

static struct explorer *explorer_of(struct view *view)
{
	return &((struct report_view *)view)->session.explorer;
}

static void write_amount(struct buffer *out, const struct report_view *self, uint64_t period)
{
	if (self->with_period)
		units_add_count(out, period);
	else
		units_add_share(out, period, explorer_table(&self->session.explorer)->whole_period);
}

static void write_cell(struct buffer *out, const void *context, size_t number, int column)
{
	const struct report_view *self = context;
	const struct report_table *table = explorer_table(&self->session.explorer);
	const struct report_row *row = &table->rows.items[number];
	bool is_total = column == COLUMN_TOTAL || column == COLUMN_TOTAL_TIME;
	uint64_t period = is_total ? row->total_period : row->period;
	if (column == COLUMN_TOTAL || column == COLUMN_SELF)
		write_amount(out, self, period);
	else if (column == COLUMN_TOTAL_TIME || column == COLUMN_SELF_TIME)
		period_write_time(out, table->source, period);
	else if (column == COLUMN_SAMPLES)
		units_add_count(out, row->samples);
	else
		report_write_key(out, table->report, row, (enum sort_key)column);
}

static void write_shown_cell(struct buffer *out, const void *context, size_t shown, int column)
{
	const struct report_view *self = context;
	write_cell(out, self, self->session.explorer.rows.items[shown], column);
}

static void add_columns(struct report_view *self, unsigned width)
{
	const struct report_table *table = explorer_table(&self->session.explorer);
	const struct report_options *options = &table->report->options;
	struct table *columns = &self->columns;
	bool by_self = options->by_self || !table->has_children;
	bool has_time = table->source->time_basis != TIME_UNKNOWN && !self->with_period;
	bool is_wide = width >= WIDE_ENOUGH_FOR_BOTH_TIMES;
	if (table->has_children)
		table_add_number_column(columns, by_self ? "  Total" : " *Total", COLUMN_TOTAL);
	if (table->has_children && has_time && (is_wide || !by_self))
		table_add_number_column(columns, "   Time", COLUMN_TOTAL_TIME);
	table_add_number_column(columns, by_self ? "  *Self" : "   Self", COLUMN_SELF);
	if (has_time && (is_wide || by_self))
		table_add_number_column(columns, "   Time", COLUMN_SELF_TIME);
	if (self->with_samples)
		table_add_number_column(columns, "Samples", COLUMN_SAMPLES);
	for (size_t i = 0; i < options->keys.count; i++)
		table_add_text_column(columns, report_key_title(options->keys.items[i]),
				      (int)options->keys.items[i]);
}

/* The first rows decide the widths, so that they hold still and a key costs little. */
static const struct table *columns_for(struct report_view *self, unsigned width)
{
	struct table *columns = &self->columns;
	if (self->measured_for == width)
		return columns;
	self->measured_for = width;
	table_free(columns);
	*columns = (struct table){
		.row_count = MIN(self->session.explorer.rows.count, MEASURED_ROWS),
		.write_cell = write_shown_cell,
		.context = self,
		.max_width = MAX(width, MARK_WIDTH + 1) - MARK_WIDTH,
	};
	add_columns(self, width);
	table_measure(columns);
	columns->write_cell = write_cell;
	/* The screen's edge cuts the last column, so that scrolling sideways shows the rest. */
	VEC_LAST(&columns->columns)->width = SIZE_MAX;
	return columns;
}

static void write_title(struct view *view, struct line *out, UNUSED unsigned width)
{
	const struct explorer *explorer = explorer_of(view);
	if (explorer->whole->events.count > 1)
		buffer_format(&out->text, "[Tab %zu/%zu] ", explorer->event + 1,
			      explorer->whole->events.count);
	const char *limits[][2] = { { "search", explorer->sought }, { "binary", explorer->dso } };
	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		if (!limits[i][1])
			continue;
		buffer_format(&out->text, "[%s ", limits[i][0]);
		name_write_text(&out->text, limits[i][1]);
		buffer_add_text(&out->text, "] ");
	}
	session_write_scope(&((struct report_view *)view)->session, &out->text);
}

static void write_heading(struct view *view, struct line *out, unsigned width)
{
	buffer_repeat(&out->text, ' ', MARK_WIDTH);
	table_write_titles(columns_for((struct report_view *)view, width), &out->text);
	out->text.size--;
}

static void write_footer(struct view *view, struct line *out, unsigned width)
{
	session_write_quality(&((struct report_view *)view)->session, out, width);
}

static size_t count_rows(struct view *view)
{
	size_t lines = ((struct report_view *)view)->outline.lines.count;
	return lines + (!lines || explorer_table(explorer_of(view))->rows_below_limit);
}

static void write_last_line(const struct report_table *table, struct line *out)
{
	line_style(out, STYLE_FAINT);
	if (!table->rows_below_limit) {
		buffer_add_text(&out->text, "  No row matches. Esc goes back.");
		return;
	}
	buffer_add_text(&out->text, "  ... ");
	units_add_counted(&out->text, table->rows_below_limit, "row");
	buffer_format(&out->text, " below %g%%", table->report->options.min_percent);
}

static void write_call(const struct report_view *self, const struct outline_line *line,
		       struct line *out)
{
	const struct report *report = &self->session.explorer.report;
	const struct table_column *first = self->columns.columns.items;
	line_style(out, STYLE_COOL);
	if (line->node)
		write_amount(&out->text, self, line->node->period);
	window_align_right(&out->text, 0, MARK_WIDTH + first->width);
	buffer_repeat(&out->text, ' ', 2 + 2 * (size_t)line->indent);
	if (!line->node) {
		line_style(out, STYLE_TITLE);
		buffer_add_text(&out->text, line->side == SIDE_CALLERS ? "Callers" : "Callees");
		return;
	}
	const struct frame *frame = frame_table_at(report->frames, line->node->frame);
	line_style(out, STYLE_PLAIN);
	buffer_format(&out->text, "%c ", line->mark);
	frame_write_text(&out->text, frame);
	if (frame_dso(frame)) {
		line_style(out, STYLE_FAINT);
		buffer_add_text(&out->text, "  ");
		name_write_text(&out->text, frame_dso(frame));
	}
}

static void write_row(struct view *view, size_t number, struct line *out, unsigned width)
{
	struct report_view *self = (struct report_view *)view;
	const struct report_table *table = explorer_table(explorer_of(view));
	const struct table *columns = columns_for(self, width);
	if (number >= self->outline.lines.count) {
		write_last_line(table, out);
		return;
	}
	const struct outline_line *line = &self->outline.lines.items[number];
	if (line->kind != LINE_ROW) {
		write_call(self, line, out);
		return;
	}
	buffer_format(&out->text, "%c ", line->mark);
	line_tone(out, tone_of_share((double)table->rows.items[line->row].period /
				     (double)MAX(table->whole_period, 1)));
	table_write_row(columns, line->row, &out->text);
	out->text.size--;
	window_cut_text(&out->text, 0, (size_t)width + view->skipped_columns);
}

static void start_over(struct report_view *self)
{
	outline_reset(&self->outline);
	self->measured_for = 0;
	self->view.cursor = self->view.top = 0;
}

static void search(struct view *view, UNUSED struct browser *browser, const char *text)
{
	explorer_search(explorer_of(view), text);
	start_over((struct report_view *)view);
}

static bool zoom_out(struct explorer *explorer)
{
	if (explorer->sought)
		explorer_search(explorer, "");
	else if (explorer->dso)
		explorer_set_dso(explorer, NULL);
	else if (explorer->tid != NO_ID)
		explorer_set_thread(explorer, NO_ID);
	else
		return false;
	return true;
}

static frame_id frame_on(const struct explorer *explorer, const struct outline_line *line)
{
	return line->node ? line->node->frame
			  : explorer_table(explorer)->rows.items[line->row].frame;
}

static void zoom_to_binary(struct report_view *self, struct browser *browser,
			   const struct outline_line *line)
{
	struct explorer *explorer = &self->session.explorer;
	const char *dso =
		frame_dso(frame_table_at(explorer->report.frames, frame_on(explorer, line)));
	if (!sort_keys_have(&explorer->report.options.keys, SORT_DSO)) {
		browser_tell(browser, "This needs dso among the keys of --sort");
	} else if (!dso) {
		browser_tell(browser, "This code is in no known binary");
	} else {
		explorer_set_dso(explorer, explorer->dso ? NULL : dso);
		start_over(self);
	}
}

static void annotate(struct report_view *self, struct browser *browser,
		     const struct outline_line *line)
{
	const struct explorer *explorer = &self->session.explorer;
	if (line->node || sort_keys_have(&explorer->report.options.keys, SORT_SYMBOL))
		session_annotate(&self->session, browser, frame_on(explorer, line));
	else
		browser_tell(browser, "This row is no function: add symbol to --sort");
}

/* The keys that act on the line under the cursor. */
static bool take_line_key(struct report_view *self, struct browser *browser, uint32_t key)
{
	size_t cursor = self->view.cursor;
	if (cursor >= self->outline.lines.count)
		return false;
	const struct outline_line *line = &self->outline.lines.items[cursor];
	bool cannot_open = line->kind == LINE_ROW && line->mark == ' ';
	if (key == 'a' || (key == KEY_IS_ENTER && cannot_open))
		annotate(self, browser, line);
	else if ((key == '+' || key == 'e') && cannot_open)
		browser_tell(browser, "The recording has no call chains. Record with -g.");
	else if (key == KEY_IS_ENTER || key == '+' || key == 'e' ||
		 (key == KEY_IS_RIGHT && line->mark == '+') ||
		 ((key == KEY_IS_LEFT || key == '-') && line->mark == '-'))
		outline_toggle(&self->outline, cursor, key == 'e');
	else if (key == 'd')
		zoom_to_binary(self, browser, line);
	else
		return false;
	return true;
}

/* Returns true if the key changed the rows. */
static bool change_rows(struct report_view *self, struct browser *browser, uint32_t key)
{
	struct explorer *explorer = &self->session.explorer;
	switch (key) {
	case '\t':
	case KEY_IS_BACK_TAB:
		if (explorer_step_event(explorer, key != '\t'))
			return true;
		browser_tell(browser, "No other event has samples");
		return false;
	case 's':
		if (!explorer_table(explorer)->has_children) {
			browser_tell(browser, "Totals need call chains, and no --no-children");
			return false;
		}
		explorer_set_order(explorer, !explorer->report.options.by_self);
		return true;
	case 'T':
		return session_choose_thread(&self->session, browser);
	case KEY_IS_ESCAPE:
	case KEY_IS_LEFT:
		return zoom_out(explorer);
	default:
		return key == 'C';
	}
}

static bool take_key(struct view *view, struct browser *browser, uint32_t key)
{
	struct report_view *self = (struct report_view *)view;
	if (take_line_key(self, browser, key))
		return true;
	if (change_rows(self, browser, key)) {
		start_over(self);
	} else if (key == 't') {
		self->with_period = !self->with_period;
		self->measured_for = 0;
	} else if (key == 'f') {
		browser_push(browser, flame_view_new(&self->session));
	} else if (key == 'i') {
		session_show_facts(&self->session, browser);
	} else {
		return false;
	}
	return true;
}

static void free_view(struct view *view)
{
	struct report_view *self = (struct report_view *)view;
	table_free(&self->columns);
	outline_free(&self->outline);
	session_free(&self->session);
	free(self);
}

static const struct key_help help[] = {
	{ "Enter + Right", "Open or close the callers and callees" },
	{ "e", "Open the hottest path to its end" },
	{ "C", "Close everything" },
	{ "a", "Annotate the function" },
	{ "f", "Flame graph" },
	{ "s", "Sort by Self or by Total" },
	{ "t", "Show total periods or shares" },
	{ "d", "Zoom into this binary, or out" },
	{ "T", "Zoom into a thread" },
	{ "Esc", "Undo a search or a zoom" },
	{ "Tab Shift-Tab", "The next or the previous event" },
	{ "i", "Quality, warnings and the recording's header" },
	{ 0 },
};

struct view *report_view_new(const struct profile *profile,
			     const struct report_view_options *options)
{
	static const struct view_type type = {
		VIEW_FUNCTIONS,
		.write_heading = write_heading,
		.write_footer = write_footer,
		.search = search,
		.hints =
			"Enter open  a annotate  f flame  / search  s sort  i info  ? help  q quit",
		.help = help,
	};
	struct report_view *self = xcalloc(1, sizeof(*self));
	self->view.type = &type;
	self->session.filter = options->filter;
	self->session.code.style =
		(struct annotate_style){ .with_source = true,
					 .in_unicode = listing_may_use_unicode() };
	self->outline.explorer = &self->session.explorer;
	self->with_samples = options->with_samples;
	self->with_period = options->with_period;
	explorer_open(&self->session.explorer, profile, &options->report);
	start_over(self);
	return &self->view;
}
