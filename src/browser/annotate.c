#include "browser/annotate.h"

#include "browser/annotate_code.h"
#include "browser/rows.h"
#include "render/about.h"
#include "render/annotate_layout.h"
#include "render/units.h"

/* Each event has a column of each kind, numbered event * KINDS + kind. */
enum {
	KIND_SHARE,
	KIND_AMOUNT,
	KINDS,
	COLUMN_BINARY = -1,
	COLUMN_SYMBOL = -2,
};

struct function_list {
	struct view view;
	struct code_source *source;
	VEC(struct chosen_function) functions;
	struct table table;
	name_list titles;
};

struct error *code_source_read(struct code_source *source, const struct replay *replay,
			       const struct sample_filter *filter, double min_percent)
{
	TRY(profile_build(&source->profile, replay,
			  &(struct profile_options){ .by_offset = true, .filter = *filter }));
	annotate_choose(&source->choice, &source->profile, min_percent);
	return NULL;
}

void code_source_free(struct code_source *source)
{
	function_choice_free(&source->choice);
	profile_free(&source->profile);
}

static void write_cell(struct buffer *out, const void *context, size_t row, int column)
{
	const struct function_list *list = context;
	const struct chosen_function *function = &list->functions.items[row];
	if (column == COLUMN_SYMBOL) {
		frame_write_text(out, function->frame);
		return;
	}
	if (column == COLUMN_BINARY) {
		name_write_text(out, frame_dso(function->frame));
		return;
	}
	const struct event_profile *event = &list->source->profile.events.items[column / KINDS];
	struct cost cost = function->costs[column / KINDS];
	if (!cost.samples)
		return;
	if (column % KINDS == KIND_SHARE)
		units_add_share(out, cost.period, event->unfiltered_period);
	else if (event->time_basis == TIME_UNKNOWN)
		units_add_count(out, cost.period);
	else
		period_write_time(out, event, cost.period);
}

static void add_columns(struct function_list *list)
{
	const struct profile *profile = &list->source->profile;
	for (int i = 0; i < (int)profile->events.count; i++) {
		const struct event_profile *event = &profile->events.items[i];
		if (!event->samples)
			continue;
		struct buffer name = { 0 };
		name_write_text(&name, event->event->name);
		VEC_PUSH(&list->titles, buffer_string(&name));
		table_add_number_column(&list->table, name.data, i * KINDS + KIND_SHARE);
		table_add_number_column(&list->table,
					event->time_basis == TIME_UNKNOWN ? "Period" : "Time",
					i * KINDS + KIND_AMOUNT);
	}
	table_add_text_column(&list->table, "Binary", COLUMN_BINARY);
	table_add_text_column(&list->table, "Symbol", COLUMN_SYMBOL);
}

static void write_title(struct view *view, struct line *out, UNUSED unsigned width)
{
	struct function_list *list = (struct function_list *)view;
	units_add_counted(&out->text, list->functions.count, "function");
	buffer_add_text(&out->text, " with samples in ");
	name_write_text(&out->text, list->source->profile.replay->recording->name);
}

static void write_heading(struct view *view, struct line *out, unsigned width)
{
	line_add_table_titles(out, &((struct function_list *)view)->table, width);
}

static void write_footer(struct view *view, struct line *out, UNUSED unsigned width)
{
	quality_write_text(&out->text, &((struct function_list *)view)->source->profile.quality);
}

static size_t count_rows(struct view *view)
{
	return ((struct function_list *)view)->functions.count;
}

static void write_row(struct view *view, size_t row, struct line *out, unsigned width)
{
	struct function_list *list = (struct function_list *)view;
	line_tone(out, tone_of_share(list->functions.items[row].share));
	line_add_table_row(out, &list->table, row, width);
}

static bool take_key(struct view *view, struct browser *browser, uint32_t key)
{
	struct function_list *list = (struct function_list *)view;
	if (key != KEY_IS_ENTER && key != KEY_IS_RIGHT && key != 'a')
		return false;
	code_view_push(browser, list->source, list->functions.items[view->cursor].frame);
	return true;
}

static void free_view(struct view *view)
{
	struct function_list *list = (struct function_list *)view;
	VEC_FREE(&list->functions);
	table_free(&list->table);
	name_list_free(&list->titles);
	free(list);
}

static const struct view_type list_type = {
	VIEW_FUNCTIONS,
	.write_heading = write_heading,
	.write_footer = write_footer,
	.hints = "Enter code  / search  ? help  q quit",
	.help = (const struct key_help[]){ { "Enter a Right", "Show the function's code" }, { 0 } },
};

struct view *annotate_view_of_functions(struct code_source *source, const char *name)
{
	struct function_list *list = xcalloc(1, sizeof(*list));
	*list = (struct function_list){ { &list_type }, source };
	VEC_FOR_EACH(function, &source->choice.functions)
		if (!name || annotate_is_named(function->frame, name))
			VEC_PUSH(&list->functions, *function);
	if (list->functions.count > (name ? 1 : 0)) {
		list->table = (struct table){ .row_count = list->functions.count,
					      .write_cell = write_cell,
					      .context = list };
		add_columns(list);
		return &list->view;
	}
	struct view *code = NULL;
	if (list->functions.count)
		error_free(code_view_new(&code, source, list->functions.items[0].frame));
	free_view(&list->view);
	return code;
}
