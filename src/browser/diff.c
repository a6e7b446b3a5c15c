#include "browser/diff.h"

#include <math.h>

#include "analysis/diff_details.h"
#include "browser/rows.h"

enum order {
	ORDER_CHANGE,
	ORDER_WORSE,
	ORDER_BETTER,
	ORDER_BEFORE,
	ORDER_AFTER,
	ORDER_NAME,
	ORDERS
};

static const char *const order_names[ORDERS] = {
	"Largest change", "Most growth",   "Most shrinkage",
	"Largest before", "Largest after", "Name",
};

struct diff_view {
	struct view view;
	struct diff_cells cells;
	struct buffer scratch;
	struct diff_style style;
	struct table table;
	enum order order;
	VEC(uint32_t) rows; /* indexes into the diff's table, as sorted */
	struct diff_details details;
};

static double growth(const struct diff_cells *cells, const struct diff_row *row)
{
	if (!cells->diff->options.as_shares)
		return (double)diff_delta(row->amounts[SIDE_BEFORE].period,
					  row->amounts[SIDE_AFTER].period);
	double change = diff_share(cells->table, row, SIDE_AFTER) -
			diff_share(cells->table, row, SIDE_BEFORE);
	return isnan(change) ? 0 : change;
}

static const char *symbol_of(const struct diff_cells *cells, const struct diff_row *row)
{
	return cells->diff->matching.functions.items[row->function].symbol;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct diff_view *list = context;
	const struct diff_cells *cells = &list->cells;
	const struct diff_row *a = &cells->table->rows.items[*(const uint32_t *)left];
	const struct diff_row *b = &cells->table->rows.items[*(const uint32_t *)right];
	int order = 0;
	if (list->order == ORDER_WORSE || list->order == ORDER_BETTER) {
		order = COMPARE(growth(cells, a), growth(cells, b)) *
			(list->order == ORDER_WORSE ? -1 : 1);
	} else if (list->order == ORDER_BEFORE || list->order == ORDER_AFTER) {
		enum diff_side side = list->order == ORDER_BEFORE ? SIDE_BEFORE : SIDE_AFTER;
		order = COMPARE(b->amounts[side].period, a->amounts[side].period);
	} else if (list->order == ORDER_NAME) {
		const char *first = symbol_of(cells, a);
		const char *second = symbol_of(cells, b);
		order = first && second ? strcmp(first, second) : COMPARE(!first, !second);
	}
	return order ? order : COMPARE(a, b);
}

static void arrange(struct diff_view *list)
{
	size_t count = list->cells.table->rows.count;
	list->rows.count = list->view.cursor = 0;
	for (uint32_t i = 0; i < count; i++)
		VEC_PUSH(&list->rows, i);
	if (count)
		qsort_r(list->rows.items, count, sizeof(*list->rows.items), compare_rows, list);
	table_free(&list->table);
	list->table = (struct table){ .row_count = count };
	diff_fill_table(&list->table, &list->cells, &list->style);
}

static struct error *open_code(struct diff_view *list, struct browser *browser)
{
	const struct diff *diff = list->cells.diff;
	const char *symbol = symbol_of(
		&list->cells, &list->cells.table->rows.items[list->rows.items[list->view.cursor]]);
	if (!symbol)
		return error_new("only a function with a name can be shown side by side");
	if (!diff_details_is_finished(&list->details))
		browser_say_working(browser, "reading the addresses in both recordings");
	TRY(diff_details_finish(&list->details));
	struct view *code = NULL;
	TRY(diff_code_view_new(&code, &list->details.diff,
			       (size_t)(list->cells.table - diff->tables.items), symbol));
	browser_push(browser, code);
	return NULL;
}

static void show_about(struct diff_view *list, struct browser *browser)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	diff_write_about(&text, list->cells.diff, &list->style);
	browser_show_text(browser, "The two recordings", buffer_string(&text));
}

static void next_event(struct diff_view *list, struct browser *browser)
{
	const struct diff *diff = list->cells.diff;
	if (diff->tables.count == 1) {
		browser_tell(browser, "There is no other event to compare");
		return;
	}
	if (list->cells.table++ == VEC_LAST(&diff->tables))
		list->cells.table = diff->tables.items;
	arrange(list);
}

static bool take_key(struct view *view, struct browser *browser, uint32_t key)
{
	struct diff_view *list = (struct diff_view *)view;
	if ((key == KEY_IS_ENTER || key == KEY_IS_RIGHT || key == 'a') && list->rows.count) {
		struct error *error = open_code(list, browser);
		if (error)
			browser_show_text(browser, "No code to show", error->message);
		error_free(error);
	} else if (key == 's') {
		int order = browser_choose(browser, "Sort by", order_names, ORDERS);
		if (order >= 0) {
			list->order = order;
			arrange(list);
		}
	} else if (key == 'e' || key == '\t') {
		next_event(list, browser);
	} else if (key == 't') {
		size_t cursor = view->cursor;
		list->style.with_period = !list->style.with_period;
		arrange(list);
		view->cursor = cursor;
	} else if (key == 'i') {
		show_about(list, browser);
	} else {
		return false;
	}
	return true;
}

static void write_title(struct view *view, struct line *out, UNUSED unsigned width)
{
	diff_write_total_change(&out->text, ((struct diff_view *)view)->cells.table);
}

static void write_heading(struct view *view, struct line *out, unsigned width)
{
	line_add_table_titles(out, &((struct diff_view *)view)->table, width);
}

static void write_footer(struct view *view, struct line *out, UNUSED unsigned width)
{
	struct diff_view *list = (struct diff_view *)view;
	const struct profile *const *profiles = list->cells.diff->profile;
	line_style(out, STYLE_WARM);
	if (profiles[SIDE_BEFORE]->quality.lost_samples ||
	    profiles[SIDE_AFTER]->quality.lost_samples)
		buffer_add_text(&out->text, "Samples were lost: see i.  ");
	line_style(out, STYLE_PLAIN);
	buffer_format(&out->text, "* significant  ? unsure  Sort: %s  ", order_names[list->order]);
	name_write_text(&out->text, basename(profiles[SIDE_BEFORE]->replay->recording->name));
	buffer_add_text(&out->text, " > ");
	name_write_text(&out->text, basename(profiles[SIDE_AFTER]->replay->recording->name));
}

static size_t count_rows(struct view *view)
{
	return ((struct diff_view *)view)->rows.count;
}

static void write_row(struct view *view, size_t row, struct line *out, unsigned width)
{
	struct diff_view *list = (struct diff_view *)view;
	const struct diff_row *at = &list->cells.table->rows.items[list->rows.items[row]];
	line_tone(out, diff_tone(at->verdict, growth(&list->cells, at) > 0));
	line_add_table_row(out, &list->table, list->rows.items[row], width);
}

static void free_view(struct view *view)
{
	struct diff_view *list = (struct diff_view *)view;
	diff_details_free(&list->details);
	buffer_free(&list->scratch);
	table_free(&list->table);
	VEC_FREE(&list->rows);
	free(list);
}

static const struct key_help help[] = {
	{ "Enter a Right", "Show the function's two builds side by side" },
	{ "s", "Choose the order" },
	{ "e Tab", "Go to the next event" },
	{ "t", "Show or hide the total periods" },
	{ "i", "Show the totals, and how far to trust each recording" },
	{ 0 },
};

static const struct view_type diff_type = {
	VIEW_FUNCTIONS,
	.write_heading = write_heading,
	.write_footer = write_footer,
	.hints = "Enter side by side  / search  s sort  e event  i recordings  ? help  q quit",
	.help = help,
};

struct view *diff_view_new(const struct diff *diff, const struct diff_style *style,
			   const struct profile_options *built_with)
{
	struct diff_view *list = xcalloc(1, sizeof(*list));
	*list = (struct diff_view){ { &diff_type },
				    { diff, diff->tables.items, &list->scratch },
				    .style = *style };
	list->style.with_marks = true;
	arrange(list);
	diff_details_start(&list->details, diff, built_with);
	return &list->view;
}
