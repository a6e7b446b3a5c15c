/* The slots of a hash table whose items lie in an array of the caller's. */
#pragma once

#include "base/memory.h"

struct hash_slot {
	uint32_t hash;
	uint32_t number_plus_one; /* 0 in an empty slot */
};

/* All zeros is empty. */
struct hash_index {
	struct hash_slot *slots;
	size_t mask, count;
};

void hash_index_grow(struct hash_index *index);
void hash_index_free(struct hash_index *index);

/* Call it before looking for the slots of up to `extra` new items. */
static inline void hash_index_reserve(struct hash_index *index, size_t extra)
{
	while (UNLIKELY((index->count + extra) * 3 > index->mask * 2))
		hash_index_grow(index);
}

/* The next slot from `*at` on that is empty or has this hash. `*at` starts as the hash. */
static inline struct hash_slot *hash_index_next(const struct hash_index *index, uint32_t hash,
						size_t *at)
{
	for (;;) {
		struct hash_slot *slot = &index->slots[(*at)++ & index->mask];
		if (slot->hash == hash || !slot->number_plus_one)
			return slot;
	}
}

static inline void hash_index_fill(struct hash_index *index, struct hash_slot *slot, uint32_t hash,
				   size_t number)
{
	if (UNLIKELY(number >= INT32_MAX))
		out_of_memory();
	*slot = (struct hash_slot){ hash, (uint32_t)number + 1 };
	index->count++;
}
