/* The terminal, through ncurses. However takt ends, the terminal gets its settings back. */
#pragma once

#include "base/buffer.h"
#include "render/window.h"

/* Without colour each of these is plain, bold, dim or reversed. */
enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_TITLE,
	STYLE_WARM, /* a notable share, or a change for the worse */
	STYLE_HOT,
	STYLE_COOL, /* source text, or a change for the better */
	STYLE_BAR,
	STYLE_CURSOR,
	STYLE_BOX, /* this and the next BOX_STYLES - 1 are backgrounds, for a flame graph */
};

enum {
	BOX_STYLES = 6
};

/* Other keys are their Unicode characters. */
enum key {
	KEY_IS_ENTER = '\n',
	KEY_IS_ESCAPE = 27,
	KEY_IS_BACKSPACE = 127,
	KEY_IS_UP = 0x110000,
	KEY_IS_DOWN,
	KEY_IS_LEFT,
	KEY_IS_RIGHT,
	KEY_IS_PAGE_UP,
	KEY_IS_PAGE_DOWN,
	KEY_IS_HOME,
	KEY_IS_END,
	KEY_IS_BACK_TAB,
	KEY_IS_OTHER, /* such as a change of size */
	KEY_IS_HANG_UP,
};

struct span {
	size_t start;
	enum style style;
};

/* One line of printable text. Append to `text`; it takes the style that was set last. */
struct line {
	struct buffer text;
	VEC(struct span) spans;
};

void line_style(struct line *line, enum style style);
void line_clear(struct line *line);
void line_free(struct line *line);

struct screen;

/* NULL unless standard output is a terminal that can be drawn on. Keys come from /dev/tty. */
struct screen *screen_open(void);
/* For a process that is about to end abruptly. Does nothing if no screen is open. */
void screen_restore_terminal(void);
void screen_close(struct screen *screen);
/* Whether screen_open() is worth trying, which decides what to compute before it. */
bool screen_is_likely(void);

struct window screen_size(const struct screen *screen);
/* Draws a row, less its first `skip` columns. `fill` overrides its styles unless it is plain. */
void screen_draw(struct screen *screen, unsigned row, const struct line *line, unsigned skip,
		 enum style fill);
void screen_show(struct screen *screen);
/* Shows what was drawn, and waits for a key. */
uint32_t screen_read_key(struct screen *screen);
