/* The room that a terminal has, and how much of it text takes. */
#pragma once

#include <locale.h>

#include "base/buffer.h"

/* All zeros when there is no terminal, and so no limit. */
struct window {
	unsigned columns, lines;
};

struct window window_of(int fd);

/*
 * Names are written as UTF-8 whatever the user's locale, so they are measured in this one, which
 * may be 0. It is read from disk each time, unless someone has yet to pass it to freelocale().
 */
static inline locale_t window_open_locale(void)
{
	return newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* These work on the printable text from byte `start` to the end of `out`. */

/* The columns that it takes. */
size_t window_text_width(const struct buffer *out, size_t start);
/* If it takes more than `width` columns, cuts it and ends it with "...". Returns its new width. */
size_t window_cut_text(struct buffer *out, size_t start, size_t width);
/* Puts spaces before it, until it takes `width` columns. */
void window_align_right(struct buffer *out, size_t start, size_t width);
/* Breaks it at spaces into lines of at most `width` bytes; 0 is no limit. */
void window_wrap_text(struct buffer *out, size_t start, size_t width);
