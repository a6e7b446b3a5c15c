/* Tells apart the functions of one name: overloads, and statics. Private to the matching. */
#pragma once

#include "analysis/diff_binaries.h"
#include "base/map.h"

struct namesake {
	const struct frame *frame;
	uint32_t pair, symbol; /* equal among namesakes */
	frame_id id;
	enum diff_side side;

	uint32_t spelling; /* its linkage name; equal for static functions of one name */
	uint32_t stem;	   /* that without the marks of clones; it differs between overloads */
	uint64_t origin;   /* differs between static functions of one name */
};

/* What is kept from one name to the next. All zeros is empty. */
struct namesake_memory {
	struct intern_table names;
	struct buffer text;
	struct map census_of; /* by side and binary */
	VEC(struct census *) censuses;
};

/* Sorts them so that those with equal `stem` and `origin`, which are one function, are together. */
void namesakes_tell_apart(struct namesake_memory *memory, const struct binary_pair *pair,
			  struct namesake *namesakes, size_t count);
void namesake_memory_free(struct namesake_memory *memory);

static inline bool namesakes_are_one(const struct namesake *a, const struct namesake *b)
{
	return a->stem == b->stem && a->origin == b->origin;
}
