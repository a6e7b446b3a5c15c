#include "browser/flame.h"

#include "analysis/flame_layout.h"
#include "render/units.h"

enum {
	NARROWEST_LABEL = 5
};

struct flame_view {
	struct view view; /* its rows are the levels */
	struct report_session *session;
	struct flame_layout layout;
	uint32_t chosen, zoomed; /* boxes */
	unsigned width;		 /* of the screen, when it was last drawn */
	bool is_inverted;
	char *sought;
};

static const struct flame_box *box_at(const struct flame_view *self, uint32_t box)
{
	return &self->layout.boxes.items[box];
}

static const struct frame *frame_of(const struct flame_view *self, uint32_t box)
{
	return frame_table_at(self->session->explorer.report.frames, box_at(self, box)->frame);
}

static size_t column_at(const struct flame_view *self, uint64_t place)
{
	const struct flame_box *zoomed = box_at(self, self->zoomed);
	uint64_t within = MIN(place - MIN(place, zoomed->start), zoomed->period);
	return (size_t)((double)within / (double)MAX(zoomed->period, 1) * self->width + 0.5);
}

static size_t width_of(const struct flame_view *self, uint32_t number)
{
	const struct flame_box *box = box_at(self, number);
	return column_at(self, box->start + box->period) - column_at(self, box->start);
}

static bool matches(const struct flame_view *self, uint32_t box)
{
	return box && self->sought && frame_matches(frame_of(self, box), self->sought);
}

static void write_label(const struct flame_view *self, uint32_t box, struct buffer *out)
{
	if (box)
		frame_write_text(out, frame_of(self, box));
	else
		buffer_add_text(out, "all");
}

/* Each binary has its colour, and the kernel the last but one. */
static enum style style_of(const struct flame_view *self, uint32_t box)
{
	if (box == self->chosen)
		return STYLE_CURSOR;
	if (self->sought)
		return matches(self, box) ? STYLE_BOX : STYLE_FAINT;
	const struct frame *frame = box ? frame_of(self, box) : NULL;
	if (!frame || !frame->binary)
		return STYLE_BOX + BOX_STYLES - 1;
	if (frame->in_kernel)
		return STYLE_BOX + BOX_STYLES - 2;
	unsigned sum = 0;
	for (const char *at = frame_dso(frame); *at; at++)
		sum += (unsigned char)*at;
	return STYLE_BOX + sum % (BOX_STYLES - 2);
}

static void write_row(struct view *view, size_t level, struct line *out, unsigned width)
{
	struct flame_view *self = (struct flame_view *)view;
	const uint32_t *ends = self->layout.level_ends.items;
	self->width = width;
	size_t column = 0;
	for (uint32_t box = level ? ends[level - 1] : 0; box < ends[level]; box++) {
		size_t room = width_of(self, box);
		if (!room)
			continue;
		size_t from = column_at(self, box_at(self, box)->start);
		line_style(out, STYLE_PLAIN);
		buffer_repeat(&out->text, ' ', from - column);
		line_style(out, style_of(self, box));
		size_t start = out->text.size;
		buffer_add_char(&out->text, '|');
		if (room >= NARROWEST_LABEL)
			write_label(self, box, &out->text);
		buffer_repeat(&out->text, ' ', room - window_cut_text(&out->text, start, room));
		column = from + room;
	}
}

static void write_title(struct view *view, struct line *out, UNUSED unsigned width)
{
	const struct flame_view *self = (struct flame_view *)view;
	buffer_add_text(&out->text, self->is_inverted ? "Inverted flame graph" : "Flame graph");
	if (self->session->explorer.dso) {
		buffer_add_text(&out->text, " of the samples in ");
		name_write_text(&out->text, self->session->explorer.dso);
	}
	buffer_add_text(&out->text, self->zoomed ? ", zoomed  " : "  ");
	session_write_scope(self->session, &out->text);
}

static void write_footer(struct view *view, struct line *out, UNUSED unsigned width)
{
	const struct flame_view *self = (struct flame_view *)view;
	const struct report_table *table = explorer_table(&self->session->explorer);
	const struct flame_box *box = box_at(self, self->chosen);
	line_style(out, STYLE_TITLE);
	units_add_share(&out->text, box->period, table->whole_period);
	buffer_add_text(&out->text, "  ");
	if (table->source->time_basis == TIME_UNKNOWN)
		units_add_counted(&out->text, box->period, "event");
	else
		period_write_time(&out->text, table->source, box->period);
	buffer_add_text(&out->text, "  ");
	write_label(self, self->chosen, &out->text);
	if (self->chosen && frame_dso(frame_of(self, self->chosen))) {
		line_style(out, STYLE_FAINT);
		buffer_add_text(&out->text, "  ");
		name_write_text(&out->text, frame_dso(frame_of(self, self->chosen)));
	}
}

static size_t count_rows(struct view *view)
{
	return ((struct flame_view *)view)->layout.level_ends.count;
}

/* Zooms as far as it takes for the box to be seen. */
static void choose(struct flame_view *self, uint32_t box)
{
	if (!width_of(self, box))
		self->zoomed = box_at(self, box)->parent;
	if (!width_of(self, box) || box_at(self, box)->level < box_at(self, self->zoomed)->level)
		self->zoomed = box;
	self->chosen = box;
	self->view.cursor = box_at(self, box)->level;
}

static void step_sideways(struct flame_view *self, int step)
{
	uint32_t level = box_at(self, self->chosen)->level;
	for (uint32_t box = self->chosen + step;
	     box < self->layout.boxes.count && box_at(self, box)->level == level; box += step) {
		if (width_of(self, box)) {
			choose(self, box);
			return;
		}
	}
}

static void step_levels(struct flame_view *self, bool down, size_t count)
{
	uint32_t box = self->chosen;
	for (; count && (down ? box_at(self, box)->widest_child : box); count--)
		box = down ? box_at(self, box)->widest_child : box_at(self, box)->parent;
	choose(self, box);
}

static void search(struct view *view, struct browser *browser, const char *text)
{
	struct flame_view *self = (struct flame_view *)view;
	free(self->sought);
	self->sought = *text ? xstrdup(text) : NULL;
	uint32_t widest = 0;
	for (uint32_t box = 1; box < self->layout.boxes.count; box++)
		if ((!widest || box_at(self, box)->period > box_at(self, widest)->period) &&
		    matches(self, box))
			widest = box;
	if (widest) {
		choose(self, widest);
	} else if (*text) {
		browser_tell(browser, "No box has '%s'", text);
		free(self->sought);
		self->sought = NULL;
	}
}

static void lay_out(struct flame_view *self)
{
	const struct explorer *explorer = &self->session->explorer;
	flame_layout_free(&self->layout);
	flame_layout_build(&self->layout, explorer_table(explorer), explorer->dso,
			   self->is_inverted);
	self->zoomed = self->chosen = 0;
	self->view.cursor = 0;
}

static bool walk(struct flame_view *self, uint32_t key)
{
	static const struct {
		uint32_t up, down;
		size_t levels;
	} moves[] = { { KEY_IS_UP, KEY_IS_DOWN, 1 },
		      { 'k', 'j', 1 },
		      { KEY_IS_PAGE_UP, KEY_IS_PAGE_DOWN, 10 },
		      { KEY_IS_PAGE_UP, ' ', 10 },
		      { KEY_IS_HOME, KEY_IS_END, SIZE_MAX } };
	for (size_t i = 0; i < COUNT_OF(moves); i++) {
		if (key == moves[i].up || key == moves[i].down) {
			step_levels(self, key == moves[i].down, moves[i].levels);
			return true;
		}
	}
	bool goes_left = key == KEY_IS_LEFT || key == '<';
	if (!goes_left && key != KEY_IS_RIGHT && key != '>')
		return false;
	step_sideways(self, goes_left ? -1 : 1);
	return true;
}

static bool take_key(struct view *view, struct browser *browser, uint32_t key)
{
	struct flame_view *self = (struct flame_view *)view;
	if (key == KEY_IS_ENTER || key == '+') {
		self->zoomed = self->chosen;
	} else if (key == KEY_IS_ESCAPE && self->sought) {
		search(view, browser, "");
	} else if ((key == KEY_IS_ESCAPE || key == '-') && self->zoomed) {
		self->zoomed = 0;
		while (self->chosen && !width_of(self, self->chosen))
			self->chosen = box_at(self, self->chosen)->parent;
		choose(self, self->chosen);
	} else if (key == 'r') {
		self->is_inverted = !self->is_inverted;
		lay_out(self);
	} else if (key == 'a' && self->chosen) {
		session_annotate(self->session, browser, box_at(self, self->chosen)->frame);
	} else {
		return walk(self, key);
	}
	return true;
}

static void free_view(struct view *view)
{
	struct flame_view *self = (struct flame_view *)view;
	flame_layout_free(&self->layout);
	free(self->sought);
	free(self);
}

struct view *flame_view_new(struct report_session *session)
{
	static const struct key_help help[] = {
		{ "Down Up", "To the widest box below, or the one above" },
		{ "Left Right", "To a neighbour" },
		{ "Enter +", "Zoom into the box" },
		{ "Esc -", "Zoom out" },
		{ "r", "Invert: start at the sampled functions" },
		{ "a", "Annotate the function" },
		{ 0 },
	};
	static const struct view_type type = {
		VIEW_FUNCTIONS,
		.write_footer = write_footer,
		.search = search,
		.hints = "Arrows walk  Enter zoom  Esc out  r invert  a annotate  / search  q back",
		.help = help,
		.draws_own_cursor = true,
	};
	struct flame_view *self = xcalloc(1, sizeof(*self));
	self->view.type = &type;
	self->session = session;
	lay_out(self);
	return &self->view;
}
