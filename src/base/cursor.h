/*
 * Bounds-checked reading of untrusted bytes, in the host's byte order and at any alignment.
 * A read past the end gives zeros or "" and sets `overran`, so a parser checks once, at its end.
 */
#pragma once

#include <string.h>

#include "base/memory.h"

struct cursor {
	const uint8_t *at, *end;
	bool overran;
};

static inline uint64_t load_u64(const void *at)
{
	uint64_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint32_t load_u32(const void *at)
{
	uint32_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint16_t load_u16(const void *at)
{
	uint16_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	const uint8_t *start = bytes ? bytes : "";
	return (struct cursor){ start, start + size, false };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

/* The next `size` bytes, or NULL. */
static inline const void *cursor_take(struct cursor *in, uint64_t size)
{
	if (UNLIKELY(size > cursor_left(in))) {
		in->at = in->end;
		in->overran = true;
		return NULL;
	}
	in->at += size;
	return in->at - size;
}

static inline const void *cursor_take_array(struct cursor *in, uint64_t count, uint64_t item_size)
{
	uint64_t size;
	return cursor_take(in, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_split(struct cursor *in, uint64_t size)
{
	const void *bytes = cursor_take(in, size);
	return bytes ? cursor_over(bytes, size) : *in;
}

static inline uint64_t cursor_u64(struct cursor *in)
{
	const void *at = cursor_take(in, sizeof(uint64_t));
	return at ? load_u64(at) : 0;
}

static inline uint32_t cursor_u32(struct cursor *in)
{
	const void *at = cursor_take(in, sizeof(uint32_t));
	return at ? load_u32(at) : 0;
}

static inline uint16_t cursor_u16(struct cursor *in)
{
	const void *at = cursor_take(in, sizeof(uint16_t));
	return at ? load_u16(at) : 0;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
	const uint8_t *at = cursor_take(in, 1);
	return at ? *at : 0;
}

static inline uint64_t cursor_uleb128(struct cursor *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(in);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

static inline int64_t cursor_sleb128(struct cursor *in)
{
	const uint8_t *start = in->at;
	uint64_t value = cursor_uleb128(in);
	size_t bits = 7 * (size_t)(in->at - start);
	bool is_negative = bits && bits < 64 && (value >> (bits - 1));
	return (int64_t)(is_negative ? value | UINT64_MAX << bits : value);
}

/* A NUL-terminated string, in place. */
static inline const char *cursor_string(struct cursor *in)
{
	const char *text = cursor_take(in, strnlen((const char *)in->at, cursor_left(in)) + 1);
	return text ? text : "";
}
