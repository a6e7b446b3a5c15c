/* A hash table from 64-bit keys to 32-bit values, which are usually indexes into an array. */
#pragma once

#include "base/memory.h"

#define MAP_ABSENT UINT32_MAX

struct __attribute__((packed, aligned(4))) map_slot {
	uint64_t key;
	uint32_t value;
};

/* All zeros is empty. Any number of threads may read while none writes. */
struct map {
	struct map_slot *slots;
	size_t mask, count;
};

static inline uint64_t hash_u64(uint64_t value)
{
	unsigned __int128 product = (unsigned __int128)value * 0x9e3779b97f4a7c15U;
	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
	return high * (1ULL << 32) + low;
}

static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t at = hash_u64(key) & map->mask;
	while (map->slots[at].value != MAP_ABSENT && map->slots[at].key != key)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

static inline void map_prefetch(const struct map *map, uint64_t key)
{
	if (map->slots)
		__builtin_prefetch(&map->slots[hash_u64(key) & map->mask]);
}

/* The key's value, or MAP_ABSENT. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->slots ? map_probe(map, key)->value : MAP_ABSENT;
}

/* Adds the key or replaces its value, which must not be MAP_ABSENT. */
void map_put(struct map *map, uint64_t key, uint32_t value);
/* The key's value. A key that is absent is added first, with `value`. */
uint32_t map_get_or_put(struct map *map, uint64_t key, uint32_t value);
void map_free(struct map *map);
