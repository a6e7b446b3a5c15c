/* The layouts of a recording's tracepoints. Nothing changes after loading, so threads may share. */
#pragma once

#include "base/map.h"
#include "perfdata/recording.h"
#include "perfdata/sample.h"

enum field_layout {
	FIELD_SCALAR,
	FIELD_ARRAY,	/* in place; one of size 0 runs to the end of the record */
	FIELD_DYNAMIC,	/* 16 bits of offset from the record's start, and 16 of length */
	FIELD_RELATIVE, /* the same, but the offset counts from the field's end */
};

struct tracepoint_field {
	const char *name;
	uint32_t offset, size;
	enum field_layout layout;
	uint8_t item_size; /* 1, 2, 4 or 8: of a scalar, or of each item of an array */
	bool is_signed, is_text, is_pointer;
	bool is_common; /* every tracepoint starts with it */
};

struct tracepoint {
	const char *system, *name;
	VEC(struct tracepoint_field) fields;
	const char *print_format; /* C source: a printf format and its arguments; may be empty */
	uint8_t long_size;	  /* of the kernel that made the recording */
};

/* All zeros is empty. */
struct tracepoints {
	VEC(struct tracepoint) formats;
	struct map by_id;
	VEC(const char *) strings;
	struct map string_by_address;
	struct arena storage;
};

/* The raw data of one sample. */
struct raw_bytes {
	const uint8_t *bytes;
	size_t size;
};

/*
 * Loads the formats of the recording's events. After an error, `out` holds those that could be
 * read, and must be freed too. Only one thread at a time may call this.
 */
MUST_CHECK struct error *tracepoints_load(struct tracepoints *out,
					  const struct recording *recording);
void tracepoints_free(struct tracepoints *tracepoints);

/* NULL if the event is no tracepoint, or the recording lacks its format. */
const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints,
					  const struct event *event);
/* The constant string that the kernel had at `address`, or NULL. */
const char *tracepoints_string_at(const struct tracepoints *tracepoints, uint64_t address);

/* NULL if there is none. */
const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint,
						     const char *name);

/* Finds a field's contents. Returns false if they do not lie within `raw`. */
bool tracepoint_read_bytes(const struct tracepoint_field *field, struct raw_bytes raw,
			   struct raw_bytes *out);
/* Reads a scalar, at index 0, or an item of an array. Signed fields are sign-extended. */
bool tracepoint_read_number(const struct tracepoint_field *field, struct raw_bytes raw,
			    uint64_t index, uint64_t *out);

/* `value` as an integer of `size` bytes holds it, extended to 64 bits again. */
static inline uint64_t integer_narrow(uint64_t value, unsigned size, bool is_signed)
{
	unsigned spare = 64 - 8 * size;
	return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

static inline bool is_integer_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static inline uint64_t load_integer(const uint8_t *at, unsigned size)
{
	if (size >= 4)
		return size == 8 ? load_u64(at) : load_u32(at);
	return size == 2 ? load_u16(at) : *at;
}
