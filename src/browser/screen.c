#include "browser/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"

/* term.h makes macros of these. */
#undef lines
#undef columns

enum {
	ESCAPE_WAIT_MS = 25,
	STYLE_COUNT = STYLE_BOX + BOX_STYLES
};

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT,
				     SIGBUS, SIGFPE, SIGILL,  SIGSEGV };

struct screen {
	SCREEN *curses;
	FILE *keys;
	attr_t styles[STYLE_COUNT];
	struct sigaction old_actions[COUNT_OF(fatal_signals)];
};

void line_style(struct line *line, enum style style)
{
	VEC_PUSH(&line->spans, (struct span){ line->text.size, style });
}

void line_clear(struct line *line)
{
	line->text.size = line->spans.count = 0;
}

void line_free(struct line *line)
{
	buffer_free(&line->text);
	VEC_FREE(&line->spans);
}

void screen_restore_terminal(void)
{
	if (stdscr && !isendwin())
		endwin();
}

static void restore_and_die(int number)
{
	int saved_errno = errno;
	/* NOLINTNEXTLINE(bugprone-signal-handler): the process ends here anyway */
	screen_restore_terminal();
	raise(number);
	errno = saved_errno;
}

static void choose_styles(struct screen *screen)
{
	static const struct {
		attr_t mono, attributes;
		short ink, paper, rich_paper;
	} looks[STYLE_COUNT] = {
		[STYLE_PLAIN] = { A_NORMAL, A_NORMAL, -1, -1, -1 },
		[STYLE_FAINT] = { A_DIM, A_DIM, -1, -1, -1 },
		[STYLE_TITLE] = { A_BOLD, A_BOLD, -1, -1, -1 },
		[STYLE_WARM] = { A_NORMAL, A_NORMAL, COLOR_YELLOW, -1, -1 },
		[STYLE_HOT] = { A_BOLD, A_BOLD, COLOR_RED, -1, -1 },
		[STYLE_COOL] = { A_NORMAL, A_NORMAL, COLOR_CYAN, -1, -1 },
		[STYLE_BAR] = { A_REVERSE, A_NORMAL, COLOR_WHITE, COLOR_BLUE, 24 },
		[STYLE_CURSOR] = { A_REVERSE, A_REVERSE, -1, -1, -1 },
		[STYLE_BOX] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 222 },
		{ A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_CYAN, 153 },
		{ A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_GREEN, 151 },
		{ A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_MAGENTA, 183 },
		{ A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_RED, 216 },
		{ A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_WHITE, 252 },
	};
	const char *no_colour = getenv("NO_COLOR");
	bool in_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
			 use_default_colors() == OK;
	for (int style = 0; style < STYLE_COUNT; style++) {
		if (in_colour && style)
			init_pair((short)style, looks[style].ink,
				  COLORS >= 256 ? looks[style].rich_paper : looks[style].paper);
		screen->styles[style] =
			in_colour ? looks[style].attributes | COLOR_PAIR(style) : looks[style].mono;
	}
}

bool screen_is_likely(void)
{
	/* A job in the background would be stopped for touching the terminal. */
	int status;
	if (tcgetpgrp(STDOUT_FILENO) != getpgrp() || setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	bool can_draw = cursor_address;
	del_curterm(cur_term);
	return can_draw;
}

struct screen *screen_open(void)
{
	FILE *keys = screen_is_likely() ? fopen("/dev/tty", "re") : NULL;
	if (!keys)
		return NULL;
	struct screen *screen = xcalloc(1, sizeof(*screen));
	screen->keys = keys;
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &screen->old_actions[i]);
		if (screen->old_actions[i].sa_handler == SIG_DFL)
			sigaction(fatal_signals[i],
				  &(struct sigaction){ .sa_handler = restore_and_die,
						       .sa_flags = SA_RESETHAND },
				  NULL);
	}
	at_quick_exit(screen_restore_terminal);
	/* Names are written as UTF-8 whatever the user's locale, as in text. */
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");
	screen->curses = newterm(NULL, stdout, keys);
	if (!screen->curses) {
		screen_close(screen);
		return NULL;
	}
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	set_escdelay(ESCAPE_WAIT_MS);
	choose_styles(screen);
	return screen;
}

void screen_close(struct screen *screen)
{
	if (screen->curses) {
		endwin();
		delscreen(screen->curses);
	}
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &screen->old_actions[i], NULL);
	fclose(screen->keys);
	free(screen);
}

struct window screen_size(UNUSED const struct screen *screen)
{
	return (struct window){ MAX(COLS, 1), MAX(LINES, 1) };
}

void screen_draw(struct screen *screen, unsigned row, const struct line *line, unsigned skip,
		 enum style fill)
{
	if (move((int)row, 0) == ERR)
		return;
	hline(' ' | screen->styles[fill], COLS);
	enum style style = STYLE_PLAIN;
	size_t span = 0;
	for (size_t at = 0, column = 0; at < line->text.size;) {
		for (; span < line->spans.count && line->spans.items[span].start <= at; span++)
			style = line->spans.items[span].style;
		uint32_t character;
		size_t length = text_decode(line->text.data + at, line->text.size - at, &character);
		wchar_t wide =
			length && wcwidth((wchar_t)character) >= 0 ? (wchar_t)character : L'?';
		size_t width = wcwidth(wide);
		if (column + width > skip + (size_t)COLS)
			break;
		attrset(screen->styles[fill ? fill : style]);
		if (column >= skip)
			mvaddnwstr((int)row, (int)(column - skip), &wide, 1);
		column += width;
		at += MAX(length, 1);
	}
	attrset(A_NORMAL);
}

void screen_show(UNUSED struct screen *screen)
{
	refresh();
}

uint32_t screen_read_key(UNUSED struct screen *screen)
{
	static const struct {
		wint_t code;
		uint32_t key;
	} special[] = {
		{ KEY_UP, KEY_IS_UP },
		{ KEY_DOWN, KEY_IS_DOWN },
		{ KEY_LEFT, KEY_IS_LEFT },
		{ KEY_RIGHT, KEY_IS_RIGHT },
		{ KEY_PPAGE, KEY_IS_PAGE_UP },
		{ KEY_NPAGE, KEY_IS_PAGE_DOWN },
		{ KEY_HOME, KEY_IS_HOME },
		{ KEY_END, KEY_IS_END },
		{ KEY_BTAB, KEY_IS_BACK_TAB },
		{ KEY_ENTER, KEY_IS_ENTER },
		{ KEY_BACKSPACE, KEY_IS_BACKSPACE },
	};
	wint_t code;
	errno = 0;
	int kind = get_wch(&code);
	if (kind == ERR)
		return errno == EINTR || errno == EILSEQ ? KEY_IS_OTHER : KEY_IS_HANG_UP;
	if (kind == OK)
		return code == '\r' ? KEY_IS_ENTER : code == '\b' ? KEY_IS_BACKSPACE : code;
	for (size_t i = 0; i < COUNT_OF(special); i++)
		if (special[i].code == code)
			return special[i].key;
	return KEY_IS_OTHER;
}
