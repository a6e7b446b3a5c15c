/* Many small allocations that never move and are freed together. Not thread-safe. */
#pragma once

#include "base/memory.h"

/* All zeros is empty. */
struct arena {
	struct arena_block *newest;
	char *next;
	size_t left;
};

/* Not cleared; aligned to 8 bytes. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
/* A copy with a NUL after it. */
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
void arena_free(struct arena *arena);
