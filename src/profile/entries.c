#include "profile/entries.h"

static inline uint32_t hash_of(const struct profile_entry *entry)
{
	return (uint32_t)hash_u64(hash_u64(pair_key(entry->callers, entry->leaf)) +
				  pair_key(entry->task, 0) + entry->offset);
}

static inline void add_one(struct entry_table *table, const struct profile_entry *entry,
			   uint32_t hash)
{
	for (size_t at = hash;;) {
		struct hash_slot *slot = hash_index_next(&table->index, hash, &at);
		if (!slot->number_plus_one) {
			hash_index_fill(&table->index, slot, hash, table->entries.count);
			VEC_PUSH(&table->entries, *entry);
			return;
		}
		struct profile_entry *like = &table->entries.items[slot->number_plus_one - 1];
		if (memcmp(like, entry, offsetof(struct profile_entry, samples)) == 0) {
			like->samples += entry->samples;
			like->period += entry->period;
			like->period_squares += entry->period_squares;
			return;
		}
	}
}

void entry_table_flush(struct entry_table *table)
{
	uint32_t hashes[ENTRY_BATCH];
	unsigned count = table->waiting_count;
	hash_index_reserve(&table->index, count);
	const struct hash_index *index = &table->index;
	for (unsigned i = 0; i < count; i++) {
		hashes[i] = hash_of(&table->waiting[i]);
		__builtin_prefetch(&index->slots[hashes[i] & index->mask]);
	}
	for (unsigned i = 0; i < count && table->entries.count; i++) {
		struct hash_slot first = index->slots[hashes[i] & index->mask];
		uint32_t likely = first.hash == hashes[i] ? MAX(first.number_plus_one, 1) : 1;
		__builtin_prefetch(&table->entries.items[likely - 1].offset);
	}
	for (unsigned i = 0; i < count; i++)
		add_one(table, &table->waiting[i], hashes[i]);
	table->waiting_count = 0;
}

void entry_table_free(struct entry_table *table)
{
	VEC_FREE(&table->entries);
	hash_index_free(&table->index);
}
