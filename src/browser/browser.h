/*
 * A stack of views on the terminal. Each is a list of rows under a title, and the browser gives all
 * of them scrolling, search, help and a way back.
 */
#pragma once

#include "browser/screen.h"
#include "render/cells.h"

struct browser;
struct view;

struct key_help {
	const char *keys, *action;
};

/* `width` is the terminal's. Rows may be wider: the user can scroll sideways. */
struct view_type {
	void (*write_title)(struct view *view, struct line *out, unsigned width);
	/* The column titles, and the line above the key hints. Either may be NULL. */
	void (*write_heading)(struct view *view, struct line *out, unsigned width);
	void (*write_footer)(struct view *view, struct line *out, unsigned width);
	size_t (*count_rows)(struct view *view);
	void (*write_row)(struct view *view, size_t row, struct line *out, unsigned width);
	/* Sees each key first. Returns false to leave it to the browser. May be NULL. */
	bool (*take_key)(struct view *view, struct browser *browser, uint32_t key);
	/* For `/`. If NULL, the browser goes to the next row with the text, and again on `n`. */
	void (*search)(struct view *view, struct browser *browser, const char *text);
	void (*free)(struct view *view);
	const char *hints;	     /* the main keys, for the last line */
	const struct key_help *help; /* ends with a row of zeros */
	bool draws_own_cursor;
};

/* The members that every view fills in, with its functions of these names. */
#define VIEW_FUNCTIONS                                                                \
	.write_title = write_title, .count_rows = count_rows, .write_row = write_row, \
	.take_key = take_key, .free = free_view

/* The first member of each view's own struct. */
struct view {
	const struct view_type *type;
	size_t cursor, top;
	unsigned skipped_columns;
};

/* Shows `first` until the user leaves it, then frees it. Returns false if there is no terminal. */
bool browser_run(struct view *first);

/* Shows `view` over the current one, and frees it when the user goes back. */
void browser_push(struct browser *browser, struct view *view);
/* Shows a message in place of the key hints, until the next key. It is escaped. */
void browser_tell(struct browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says at once that the answer to this key takes a while. */
void browser_say_working(struct browser *browser, const char *task);
/* Shows lines of text, wrapped and escaped, until the user goes back. */
void browser_show_text(struct browser *browser, const char *title, const char *text);
/* Lets the user pick one of `choices`. Returns its index, or -1. */
int browser_choose(struct browser *browser, const char *title, const char *const *choices,
		   size_t count);
