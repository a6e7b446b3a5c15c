/* Finds which of many address ranges, which may overlap, holds an address. */
#pragma once

#include "base/memory.h"

#define NO_RANGE UINT64_MAX

struct range {
	uint64_t start, end, value;
};

/* All zeros is empty. */
struct range_index {
	VEC(struct range) ranges;
};

static inline void range_index_add(struct range_index *index, uint64_t start, uint64_t end,
				   uint64_t value)
{
	if (start < end)
		VEC_PUSH(&index->ranges, (struct range){ start, end, value });
}

/* Needed between adding and finding. Where ranges overlap, the greatest value wins. */
void range_index_finish(struct range_index *index);
/* The value at `address`, or NO_RANGE. */
uint64_t range_index_find(const struct range_index *index, uint64_t address);
void range_index_free(struct range_index *index);
