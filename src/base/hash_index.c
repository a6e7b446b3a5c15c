#include "base/hash_index.h"

void hash_index_grow(struct hash_index *index)
{
	size_t size = index->slots ? 2 * (index->mask + 1) : 64;
	struct hash_slot *slots = xcalloc_touched(size, sizeof(*slots));
	for (size_t i = 0; index->slots && i <= index->mask; i++) {
		if (!index->slots[i].number_plus_one)
			continue;
		size_t at = index->slots[i].hash & (size - 1);
		while (slots[at].number_plus_one)
			at = (at + 1) & (size - 1);
		slots[at] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->mask = size - 1;
}

void hash_index_free(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){ 0 };
}
