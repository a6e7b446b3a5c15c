#include "base/buffer.h"

#include <stdio.h>

/* Appends the fill and `digits` unwritten bytes, and returns the end of them. */
static char *add_field(struct buffer *out, unsigned digits, unsigned width, char fill)
{
	unsigned size = MAX(digits, width);
	char *start = buffer_reserve(out, size + 16);
	for (unsigned filled = 0; filled < size - digits; filled += 16)
		memset(start + filled, fill, 16);
	out->size += size;
	return start + size;
}

static unsigned count_digits(uint64_t value)
{
	static const uint64_t powers[] = {
		0,    1e1,  1e2,  1e3,	1e4,  1e5,  1e6,  1e7,	1e8,  1e9,
		1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
	};
	/* 1233 / 4096 is just under the logarithm of 2, so this is right or one too few. */
	unsigned digits = (64 - __builtin_clzll(value | 1)) * 1233 / 4096;
	return digits + (value >= powers[digits]);
}

void buffer_add_decimal(struct buffer *out, uint64_t value, unsigned width, char fill)
{
	unsigned digits = count_digits(value);
	char *at = add_field(out, digits, width, fill);
	for (; digits; digits--, value /= 10)
		*--at = (char)('0' + value % 10);
}

void buffer_add_hex(struct buffer *out, uint64_t value, unsigned width, char fill)
{
	unsigned digits = (67 - __builtin_clzll(value | 1)) / 4;
	char *at = add_field(out, digits, width, fill);
	for (; digits; digits--, value >>= 4)
		*--at = "0123456789abcdef"[value & 15];
}

void buffer_vformat(struct buffer *out, const char *format, va_list args)
{
	va_list again;
	va_copy(again, args);
	char *room = buffer_reserve(out, 128);
	size_t available = out->capacity - out->size;
	int length = vsnprintf(room, available, format, args);
	if (length < 0)
		out_of_memory();
	if ((size_t)length >= available)
		vsnprintf(buffer_reserve(out, length), (size_t)length + 1, format, again);
	va_end(again);
	out->size += length;
}

void buffer_format(struct buffer *out, const char *format, ...)
{
	BUFFER_FORMAT_ARGUMENTS(out, format);
}

char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
