#include "base/map.h"

#include <string.h>

static void grow(struct map *map)
{
	struct map old = *map;
	size_t size = old.slots ? 2 * (old.mask + 1) : 16;
	map->slots =
		memset(xrealloc(NULL, size, sizeof(*map->slots)), 0xff, size * sizeof(*map->slots));
	map->mask = size - 1;
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].value != MAP_ABSENT)
			*map_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

static struct map_slot *claim_slot(struct map *map, uint64_t key)
{
	if (!map->slots || map->count * 3 >= map->mask * 2)
		grow(map);
	struct map_slot *slot = map_probe(map, key);
	map->count += slot->value == MAP_ABSENT;
	return slot;
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
	*claim_slot(map, key) = (struct map_slot){ key, value };
}

uint32_t map_get_or_put(struct map *map, uint64_t key, uint32_t value)
{
	struct map_slot *slot = claim_slot(map, key);
	if (slot->value == MAP_ABSENT)
		*slot = (struct map_slot){ key, value };
	return slot->value;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
