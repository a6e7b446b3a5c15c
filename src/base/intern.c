#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static struct hash_slot *probe(const struct intern_table *table, const void *key, size_t size,
			       uint32_t hash)
{
	for (size_t at = hash;;) {
		struct hash_slot *slot = hash_index_next(&table->index, hash, &at);
		uint32_t number = slot->number_plus_one - 1;
		if (!slot->number_plus_one || (intern_key_size(table, number) == size &&
					       memcmp(intern_key(table, number), key, size) == 0))
			return slot;
	}
}

uint32_t intern(struct intern_table *table, const void *key, size_t size)
{
	uint32_t hash = (uint32_t)XXH3_64bits(key, size);
	hash_index_reserve(&table->index, 1);
	struct hash_slot *slot = probe(table, key, size, hash);
	if (!slot->number_plus_one) {
		if (size > UINT32_MAX)
			out_of_memory();
		uint32_t *stored = arena_alloc(&table->storage, sizeof(*stored) + size + 1);
		*stored = (uint32_t)size;
		char *copy = memcpy(stored + 1, key, size);
		copy[size] = '\0';
		hash_index_fill(&table->index, slot, hash, table->keys.count);
		VEC_PUSH(&table->keys, copy);
	}
	return slot->number_plus_one - 1;
}

uint32_t intern_find(const struct intern_table *table, const void *key, size_t size)
{
	if (!table->index.slots)
		return UINT32_MAX;
	return probe(table, key, size, (uint32_t)XXH3_64bits(key, size))->number_plus_one - 1;
}

void intern_free(struct intern_table *table)
{
	VEC_FREE(&table->keys);
	hash_index_free(&table->index);
	arena_free(&table->storage);
}
