#include "base/arena.h"

#include <string.h>

enum {
	SMALLEST_BLOCK = 1 << 10,
	LARGEST_BLOCK = 1 << 18
};

struct arena_block {
	struct arena_block *older;
	size_t size;
	char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	size = roundup(MAX(size, 1), 8);
	if (size > arena->left) {
		size_t usual = arena->newest ? MIN(2 * arena->newest->size, LARGEST_BLOCK)
					     : SMALLEST_BLOCK;
		struct arena_block *block = xmalloc(sizeof(*block) + MAX(size, usual));
		*block = (struct arena_block){ arena->newest, MAX(size, usual) };
		*arena = (struct arena){ block, block->bytes, block->size };
	}
	void *result = arena->next;
	arena->next += size;
	arena->left -= size;
	return result;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);
	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *older = arena->newest->older;
		free(arena->newest);
		arena->newest = older;
	}
	*arena = (struct arena){ 0 };
}
