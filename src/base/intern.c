#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct intern_slot {
	uint32_t hash;
	uint32_t number_plus_one; /* 0 in an empty slot */
};

static void grow(struct intern_table *table)
{
	size_t size = table->slots ? 2 * (table->mask + 1) : 64;
	struct intern_slot *slots = xcalloc_touched(size, sizeof(*slots));
	for (size_t i = 0; table->slots && i <= table->mask; i++) {
		if (!table->slots[i].number_plus_one)
			continue;
		size_t at = table->slots[i].hash & (size - 1);
		while (slots[at].number_plus_one)
			at = (at + 1) & (size - 1);
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->mask = size - 1;
}

static struct intern_slot *probe(const struct intern_table *table, const void *key, size_t size,
				 uint32_t hash)
{
	for (size_t at = hash & table->mask;; at = (at + 1) & table->mask) {
		struct intern_slot *slot = &table->slots[at];
		if (!slot->number_plus_one)
			return slot;
		uint32_t number = slot->number_plus_one - 1;
		if (slot->hash == hash && intern_key_size(table, number) == size &&
		    memcmp(intern_key(table, number), key, size) == 0)
			return slot;
	}
}

uint32_t intern_prepare(const struct intern_table *table, const void *key, size_t size)
{
	uint32_t hash = (uint32_t)XXH3_64bits(key, size);
	if (table->slots)
		__builtin_prefetch(&table->slots[hash & table->mask]);
	return hash;
}

uint32_t intern(struct intern_table *table, const void *key, size_t size)
{
	return intern_prepared(table, key, size, intern_prepare(table, key, size));
}

uint32_t intern_prepared(struct intern_table *table, const void *key, size_t size, uint32_t hash)
{
	if (!table->slots || table->keys.count * 3 >= table->mask * 2)
		grow(table);
	struct intern_slot *slot = probe(table, key, size, hash);
	if (!slot->number_plus_one) {
		if (size > UINT32_MAX || table->keys.count >= INT32_MAX)
			out_of_memory();
		uint32_t *stored = arena_alloc(&table->storage, sizeof(*stored) + size + 1);
		*stored = (uint32_t)size;
		char *copy = memcpy(stored + 1, key, size);
		copy[size] = '\0';
		VEC_PUSH(&table->keys, copy);
		*slot = (struct intern_slot){ hash, (uint32_t)table->keys.count };
	}
	return slot->number_plus_one - 1;
}

uint32_t intern_find(const struct intern_table *table, const void *key, size_t size)
{
	if (!table->slots)
		return UINT32_MAX;
	return probe(table, key, size, (uint32_t)XXH3_64bits(key, size))->number_plus_one - 1;
}

void intern_free(struct intern_table *table)
{
	VEC_FREE(&table->keys);
	free(table->slots);
	arena_free(&table->storage);
	*table = (struct intern_table){ 0 };
}
