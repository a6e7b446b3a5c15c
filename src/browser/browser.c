#include "browser/browser.h"

#include <limits.h>
#include <wchar.h>

enum {
	SIDEWAYS_STEP = 16,
	HELP_KEY_WIDTH = 20
};

struct browser {
	struct screen *screen;
	VEC(struct view *) views;
	struct line line;
	struct buffer message, sought;
	size_t page_rows;
	bool is_done;
};

static const struct key_help common_help[] = {
	{ "Up Down j k", "Move" },
	{ "PgUp PgDn Space", "Move by a page" },
	{ "Home End", "Go to the first or last row" },
	{ "< >", "Scroll sideways" },
	{ "/", "Search" },
	{ "q Esc Left", "Go back; q leaves from the first view" },
	{ "Q Ctrl-C", "Leave" },
	{ "? h", "This help" },
	{ 0 },
};

static void scroll_to_cursor(struct view *view, size_t count, size_t page)
{
	view->cursor = MIN(view->cursor, count ? count - 1 : 0);
	bool is_far = view->cursor + 1 < view->top || view->cursor > view->top + page;
	if (is_far)
		view->top = view->cursor - MIN(view->cursor, page / 2);
	view->top = MIN(view->top, view->cursor);
	view->top = MAX(view->top + page, view->cursor + 1) - page;
	view->top = MIN(view->top, count - MIN(count, page));
}

static void draw_part(struct browser *browser, struct view *view, unsigned row,
		      void (*write)(struct view *, struct line *, unsigned), unsigned skip,
		      enum style fill)
{
	line_clear(&browser->line);
	write(view, &browser->line, screen_size(browser->screen).columns);
	screen_draw(browser->screen, row, &browser->line, skip, fill);
}

static void draw_last_line(struct browser *browser, const char *text)
{
	line_clear(&browser->line);
	name_write_text(&browser->line.text, text);
	screen_draw(browser->screen, screen_size(browser->screen).lines - 1, &browser->line, 0,
		    STYLE_BAR);
}

static void draw(struct browser *browser, struct view *view)
{
	const struct view_type *type = view->type;
	struct window size = screen_size(browser->screen);
	unsigned first = type->write_heading ? 2 : 1;
	unsigned fixed = first + (type->write_footer ? 2 : 1);
	size_t count = type->count_rows(view);
	browser->page_rows = size.lines > fixed ? size.lines - fixed : 1;
	scroll_to_cursor(view, count, browser->page_rows);

	draw_part(browser, view, 0, type->write_title, 0, STYLE_BAR);
	if (type->write_heading)
		draw_part(browser, view, 1, type->write_heading, view->skipped_columns,
			  STYLE_TITLE);
	for (size_t row = view->top; row < view->top + browser->page_rows; row++) {
		line_clear(&browser->line);
		if (row < count)
			type->write_row(view, row, &browser->line, size.columns);
		bool is_cursor = row == view->cursor && row < count && !type->draws_own_cursor;
		screen_draw(browser->screen, first + (unsigned)(row - view->top), &browser->line,
			    view->skipped_columns, is_cursor ? STYLE_CURSOR : STYLE_PLAIN);
	}
	if (type->write_footer)
		draw_part(browser, view, size.lines - 2, type->write_footer, 0, STYLE_PLAIN);
	draw_last_line(browser,
		       browser->message.size ? buffer_string(&browser->message) : type->hints);
}

static uint32_t draw_and_read(struct browser *browser, struct view *view)
{
	draw(browser, view);
	uint32_t key = screen_read_key(browser->screen);
	if (key != KEY_IS_OTHER)
		browser->message.size = 0;
	browser->is_done |= key == KEY_IS_HANG_UP;
	return key;
}

static bool move_cursor(const struct browser *browser, struct view *view, uint32_t key)
{
	size_t page = browser->page_rows;
	if (key == KEY_IS_DOWN || key == 'j') {
		view->cursor++;
	} else if (key == KEY_IS_UP || key == 'k') {
		view->cursor -= view->cursor > 0;
	} else if (key == KEY_IS_PAGE_DOWN || key == ' ') {
		view->cursor += page;
		view->top += page;
	} else if (key == KEY_IS_PAGE_UP) {
		view->cursor -= MIN(view->cursor, page);
		view->top -= MIN(view->top, page);
	} else if (key == KEY_IS_HOME || key == KEY_IS_END) {
		view->cursor = key == KEY_IS_HOME ? 0 : SIZE_MAX;
	} else if (key == '>') {
		view->skipped_columns += SIDEWAYS_STEP;
	} else if (key == '<') {
		view->skipped_columns -= MIN(view->skipped_columns, SIDEWAYS_STEP);
	} else {
		return false;
	}
	return true;
}

struct menu {
	struct view view;
	const char *title;
	const char *const *choices;
	size_t count;
};

static void write_menu_title(struct view *view, struct line *out, UNUSED unsigned width)
{
	name_write_text(&out->text, ((struct menu *)view)->title);
}

static size_t count_choices(struct view *view)
{
	return ((struct menu *)view)->count;
}

static void write_choice(struct view *view, size_t row, struct line *out, UNUSED unsigned width)
{
	buffer_add_char(&out->text, ' ');
	name_write_text(&out->text, ((struct menu *)view)->choices[row]);
}

static int run_menu(struct browser *browser, const char *title, const char *const *choices,
		    size_t count, const char *hints)
{
	const struct view_type type = { write_menu_title, .count_rows = count_choices,
					.write_row = write_choice, .hints = hints };
	struct menu menu = { { &type }, title, choices, count };
	while (!browser->is_done) {
		uint32_t key = draw_and_read(browser, &menu.view);
		if (key == KEY_IS_ENTER || key == KEY_IS_RIGHT)
			return count ? (int)menu.view.cursor : -1;
		if (key != KEY_IS_OTHER && !move_cursor(browser, &menu.view, key))
			break;
	}
	return -1;
}

int browser_choose(struct browser *browser, const char *title, const char *const *choices,
		   size_t count)
{
	return run_menu(browser, title, choices, count, "Enter choose  q back");
}

void browser_show_text(struct browser *browser, const char *title, const char *text)
{
	AUTO(buffer_free) struct buffer wrapped = { 0 };
	for (const char *end; *text; text = end + (*end != 0)) {
		size_t start = wrapped.size;
		end = strchrnul(text, '\n');
		buffer_add(&wrapped, text, end - text);
		buffer_add_char(&wrapped, '\n');
		window_wrap_text(&wrapped, start, screen_size(browser->screen).columns - 1);
	}
	VEC(const char *) rows = { 0 };
	for (char *rest = buffer_string(&wrapped); rest && *rest;)
		VEC_PUSH(&rows, strsep(&rest, "\n"));
	run_menu(browser, title, rows.items, rows.count, "Up Down scroll  q back");
	VEC_FREE(&rows);
}

static void show_help(struct browser *browser, const struct view *view)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct key_help *tables[] = { view->type->help, common_help };
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		for (const struct key_help *help = tables[i]; help && help->keys; help++)
			buffer_format(&text, "%-*s%s\n", HELP_KEY_WIDTH, help->keys, help->action);
	browser_show_text(browser, "Keys", buffer_string(&text));
}

/* Returns false if the user gave up. */
static bool ask_for_text(struct browser *browser, struct view *view, struct buffer *text)
{
	text->size = 0;
	while (!browser->is_done) {
		browser_tell(browser, "Search: %s_", buffer_string(text));
		uint32_t key = draw_and_read(browser, view);
		if (key == KEY_IS_ENTER || key == KEY_IS_ESCAPE)
			return key == KEY_IS_ENTER;
		if (key == KEY_IS_BACKSPACE) {
			while (text->size && (text->data[--text->size] & 0xc0) == 0x80)
				continue;
		} else if (key >= ' ' && key < KEY_IS_UP) {
			size_t length = wcrtomb(buffer_reserve(text, MB_LEN_MAX), (wchar_t)key,
						&(mbstate_t){ 0 });
			text->size += length <= MB_LEN_MAX ? length : 0;
		}
	}
	return false;
}

static void find_next(struct browser *browser, struct view *view, bool backwards)
{
	size_t count = view->type->count_rows(view);
	const char *sought = buffer_string(&browser->sought);
	for (size_t step = 1; *sought && step <= count; step++) {
		size_t row = (view->cursor + (backwards ? count - step : step)) % count;
		line_clear(&browser->line);
		view->type->write_row(view, row, &browser->line,
				      screen_size(browser->screen).columns);
		if (strcasestr(buffer_string(&browser->line.text), sought)) {
			view->cursor = row;
			browser_tell(browser, "n next match  N previous match");
			return;
		}
	}
	if (*sought)
		browser_tell(browser, "No row has '%s'", sought);
}

static void search(struct browser *browser, struct view *view)
{
	if (!ask_for_text(browser, view, &browser->sought))
		return;
	if (view->type->search)
		view->type->search(view, browser, buffer_string(&browser->sought));
	else
		find_next(browser, view, false);
}

static void pop(struct browser *browser)
{
	struct view *view = browser->views.items[--browser->views.count];
	view->type->free(view);
}

static void take_key(struct browser *browser, struct view *view, uint32_t key)
{
	if ((view->type->take_key && view->type->take_key(view, browser, key)) ||
	    move_cursor(browser, view, key))
		return;
	if (key == 'q' ||
	    ((key == KEY_IS_ESCAPE || key == KEY_IS_LEFT) && browser->views.count > 1))
		pop(browser);
	else if (key == 'Q')
		browser->is_done = true;
	else if (key == '?' || key == 'h')
		show_help(browser, view);
	else if (key == '/')
		search(browser, view);
	else if ((key == 'n' || key == 'N') && !view->type->search)
		find_next(browser, view, key == 'N');
}

bool browser_run(struct view *first)
{
	struct browser browser = { screen_open() };
	browser_push(&browser, first);
	while (browser.screen && browser.views.count && !browser.is_done) {
		struct view *view = *VEC_LAST(&browser.views);
		take_key(&browser, view, draw_and_read(&browser, view));
	}
	if (browser.screen)
		screen_close(browser.screen);
	while (browser.views.count)
		pop(&browser);
	VEC_FREE(&browser.views);
	line_free(&browser.line);
	buffer_free(&browser.message);
	buffer_free(&browser.sought);
	return browser.screen;
}

void browser_push(struct browser *browser, struct view *view)
{
	VEC_PUSH(&browser->views, view);
}

void browser_say_working(struct browser *browser, const char *task)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	buffer_format(&text, "Working: %s...", task);
	draw_last_line(browser, buffer_string(&text));
	screen_show(browser->screen);
}

void browser_tell(struct browser *browser, const char *format, ...)
{
	browser->message.size = 0;
	BUFFER_FORMAT_ARGUMENTS(&browser->message, format);
	for (char *at = buffer_string(&browser->message); (at = strchr(at, '\n'));)
		*at = ' ';
}
