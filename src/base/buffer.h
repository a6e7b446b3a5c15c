/* Growing bytes, with number formatting fast enough for millions of lines. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

/* All zeros is empty. */
struct buffer {
	char *data;
	size_t size, capacity;
};

/* Returns room for `extra` bytes at the end; the caller adds what it used to `size`. */
static inline char *buffer_reserve(struct buffer *out, size_t extra)
{
	if (UNLIKELY(extra >= out->capacity - out->size))
		out->data = vec_grow(out->data, &out->capacity, out->size + extra + 1, 1);
	return out->data + out->size;
}

static inline void buffer_add(struct buffer *out, const void *bytes, size_t size)
{
	char *room = buffer_reserve(out, size);
	if (size)
		memcpy(room, bytes, size);
	out->size += size;
}

static inline void buffer_add_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text));
}

static inline void buffer_add_char(struct buffer *out, char character)
{
	*buffer_reserve(out, 1) = character;
	out->size++;
}

static inline void buffer_repeat(struct buffer *out, char character, size_t count)
{
	memset(buffer_reserve(out, count), character, count);
	out->size += count;
}

/* Right-aligned in `width` columns, filled with `fill`. Hex is lower case, without a prefix. */
void buffer_add_decimal(struct buffer *out, uint64_t value, unsigned width, char fill);
void buffer_add_hex(struct buffer *out, uint64_t value, unsigned width, char fill);

void buffer_format(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(struct buffer *out, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* Inside a printf-like function: appends its formatted arguments. */
#define BUFFER_FORMAT_ARGUMENTS(out, format)            \
	do {                                            \
		va_list arguments;                      \
		va_start(arguments, format);            \
		buffer_vformat(out, format, arguments); \
		va_end(arguments);                      \
	} while (0)

/* The contents with a NUL after them. Valid until the next change; free() may take it over. */
NEVER_NULL char *buffer_string(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
