/* Gives each distinct byte string a number: 0, 1, 2 and so on. Not thread-safe. */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "base/hash_index.h"

/* All zeros is empty. */
struct intern_table {
	VEC(const char *) keys; /* by number; `keys.count` is the number of distinct keys */
	struct hash_index index;
	struct arena storage;
};

/* The key's number. A new key is copied, and gets the number `keys.count` had before. */
uint32_t intern(struct intern_table *table, const void *key, size_t size);
/* The key's number, or UINT32_MAX. Threads may share a table for this while none adds to it. */
uint32_t intern_find(const struct intern_table *table, const void *key, size_t size);

/* The stored key: aligned to 4 bytes, followed by a NUL, and valid as long as the table. */
static inline const void *intern_key(const struct intern_table *table, uint32_t number)
{
	return table->keys.items[number];
}

static inline size_t intern_key_size(const struct intern_table *table, uint32_t number)
{
	return ((const uint32_t *)intern_key(table, number))[-1];
}

/* The table's own copy of `text`, so that equal strings have equal pointers. */
static inline const char *intern_string(struct intern_table *table, const char *text)
{
	uint32_t number = intern(table, text, strlen(text));
	return intern_key(table, number);
}

void intern_free(struct intern_table *table);
