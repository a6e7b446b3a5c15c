#include "render/window.h"

#include <sys/ioctl.h>
#include <wchar.h>

#include "base/text.h"

enum {
	USUAL_COLUMNS = 80,
	USUAL_LINES = 24
};

struct window window_of(int fd)
{
	struct winsize size;
	if (ioctl(fd, TIOCGWINSZ, &size) != 0)
		return (struct window){ 0 };
	return (struct window){ size.ws_col ? size.ws_col : USUAL_COLUMNS,
				size.ws_row ? size.ws_row : USUAL_LINES };
}

static bool is_ascii(const char *text, size_t size)
{
	uint8_t bits = 0;
	for (size_t i = 0; i < size; i++)
		bits |= (uint8_t)text[i];
	return bits < 0x80;
}

/* Shortens `size` to what fits in `limit` columns, and returns the columns that this takes. */
static size_t fit(const char *text, size_t *size, size_t limit)
{
	if (is_ascii(text, *size))
		return *size = MIN(*size, limit);

	locale_t utf8 = window_open_locale();
	locale_t before = uselocale(utf8);
	size_t width = 0;
	size_t at = 0;
	while (at < *size) {
		uint32_t character;
		size_t length = text_decode(text + at, *size - at, &character);
		int columns = length ? wcwidth((wchar_t)character) : 1;
		size_t next = width + (columns < 0 ? 1 : (size_t)columns);
		if (next > limit)
			break;
		width = next;
		at += MAX(length, 1);
	}
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	*size = at;
	return width;
}

size_t window_text_width(const struct buffer *out, size_t start)
{
	size_t size = out->size - start;
	return size ? fit(out->data + start, &size, SIZE_MAX) : 0;
}

size_t window_cut_text(struct buffer *out, size_t start, size_t width)
{
	size_t used = window_text_width(out, start);
	if (used <= width)
		return used;
	size_t dots = MIN(width, 3);
	size_t size = out->size - start;
	used = fit(out->data + start, &size, width - dots);
	out->size = start + size;
	buffer_repeat(out, '.', dots);
	return used + dots;
}

void window_align_right(struct buffer *out, size_t start, size_t width)
{
	size_t size = out->size - start;
	size_t used = window_text_width(out, start);
	if (used >= width)
		return;
	size_t padding = width - used;
	buffer_reserve(out, padding);
	memmove(out->data + start + padding, out->data + start, size);
	memset(out->data + start, ' ', padding);
	out->size += padding;
}

void window_wrap_text(struct buffer *out, size_t start, size_t width)
{
	size_t space = start;
	for (size_t at = start; width && at < out->size; at++) {
		if (out->data[at] == '\n')
			start = at + 1;
		else if (out->data[at] == ' ')
			space = at;
		if (at >= start + width && space > start) {
			out->data[space] = '\n';
			start = space + 1;
		}
	}
}
