#include <unistd.h>

#include "browser/diff.h"
#include "browser/rows.h"
#include "render/side_by_side.h"

struct pair_view {
	struct view view;
	struct side_by_side result;
	struct sheet sheet;
	unsigned width;	  /* that the sheet was laid out for */
	size_t came_from; /* the row that Enter left, or 0 */
};

static size_t count_rows(struct view *view)
{
	struct pair_view *pair = (struct pair_view *)view;
	unsigned width = window_of(STDOUT_FILENO).columns;
	if (width != pair->width) {
		sheet_free(&pair->sheet);
		side_by_side_lay_out(&pair->sheet, &pair->result, width);
		pair->width = width;
		pair->came_from = 0;
	}
	return pair->sheet.rows.count;
}

static void write_title(struct view *view, struct line *out, UNUSED unsigned width)
{
	buffer_add_text(&out->text, "Before and after: ");
	name_write_text(&out->text, ((struct pair_view *)view)->result.name);
}

static void write_row(struct view *view, size_t row, struct line *out, UNUSED unsigned width)
{
	line_add_sheet_row(out, &((struct pair_view *)view)->sheet, row);
}

/* Goes to the code of source line `line`, or with NO_INDEX to that of the next line. */
static bool go_to_code(struct pair_view *pair, uint32_t line, bool backwards)
{
	size_t count = pair->sheet.rows.count;
	for (size_t step = 1; step <= count; step++) {
		size_t at = (pair->view.cursor + (backwards ? count - step : step)) % count;
		const struct sheet_row *row = &pair->sheet.rows.items[at];
		if (row->subject == SUBJECT_CODE_OF_LINE &&
		    (line == NO_INDEX || row->index == line)) {
			pair->view.cursor = pair->view.top = at;
			return true;
		}
	}
	return false;
}

static bool take_key(struct view *view, struct browser *browser, uint32_t key)
{
	struct pair_view *pair = (struct pair_view *)view;
	size_t cursor = view->cursor;
	const struct sheet_row *row = &pair->sheet.rows.items[cursor];
	if (key == '\t' || key == KEY_IS_BACK_TAB) {
		go_to_code(pair, NO_INDEX, key != '\t');
	} else if (key == KEY_IS_ENTER || key == KEY_IS_RIGHT) {
		if (row->subject == SUBJECT_LINE && go_to_code(pair, row->index, false))
			pair->came_from = cursor;
		else
			browser_tell(browser, "Enter goes from a hot row under Lines to its code");
	} else if ((key == KEY_IS_LEFT || key == KEY_IS_ESCAPE) && pair->came_from) {
		view->cursor = pair->came_from;
		pair->came_from = 0;
	} else {
		return false;
	}
	return true;
}

static void free_view(struct view *view)
{
	struct pair_view *pair = (struct pair_view *)view;
	side_by_side_free(&pair->result);
	sheet_free(&pair->sheet);
	free(pair);
}

static const struct key_help help[] = {
	{ "Enter Right", "Go from a source line to its instructions" },
	{ "Tab Shift-Tab", "Go to the instructions of the next or previous line" },
	{ 0 },
};

static const struct view_type pair_type = {
	VIEW_FUNCTIONS,
	.hints = "Enter code of a line  Tab next code  / search  ? help  q back",
	.help = help,
};

struct error *diff_code_view_new(struct view **out, const struct diff *diff, size_t table,
				 const char *name)
{
	struct pair_view *pair = xcalloc(1, sizeof(*pair));
	pair->view.type = &pair_type;
	struct diff one_event = *diff;
	one_event.tables.items += table;
	one_event.tables.count = 1;
	struct error *error = side_by_side_build(&pair->result, &one_event, name, SYNTAX_ATT);
	if (error)
		free_view(&pair->view);
	else
		*out = &pair->view;
	return error;
}
