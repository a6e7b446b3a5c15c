/* Address ranges with names, from any source. Read-only, and so thread-safe, once finished. */
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/reach.h"

#define NO_SYMBOL UINT32_MAX

enum {
	SYMBOL_SIZE_MAX = (1 << 28) - 1,
	SYMBOL_COUNT_MAX = 1 << 24,
};

/* Of aliases, one with the highest rank names the function. */
enum symbol_rank {
	RANK_WEAK,
	RANK_LOCAL,
	RANK_GLOBAL,
};

struct symbol {
	uint64_t start;
	uint32_t name; /* an offset into the table's names */
	uint32_t size : 28;
	uint32_t rank : 3;
	uint32_t is_sizeless : 1; /* `size` is only as far as it could reach */
};

/* Where an outer function goes on after one that is nested in it. */
struct resumption {
	uint64_t start;
	uint32_t id;
};

/* Names that are left in their file and read one at a time. They take the lowest offsets. */
struct name_file {
	int fd;
	uint64_t offset;
	uint32_t size; /* 0 if there is no file */
};

/* All zeros is empty. */
struct symbol_table {
	VEC(struct symbol) symbols;
	VEC(struct resumption) resumptions;
	uint32_t *buckets; /* how many symbols start before each slice of the address range */
	size_t bucket_count;
	unsigned bucket_shift;
	struct name_file name_file;
	struct buffer names;
	void *mapping; /* holds `symbols` if they come from the cache */
	size_t mapping_size;
};

/* Returns the name's offset. */
uint32_t symbol_table_add_name(struct symbol_table *table, const char *name, size_t length);
/*
 * Adds a string table in a file, and gives the offset of its start. A large one stays in the file
 * if `spare_descriptors`, which may be NULL, allows.
 */
bool symbol_table_add_names(struct symbol_table *table, const struct name_file *names,
			    atomic_int *spare_descriptors, uint32_t *first);
void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size, uint32_t name);

/* By start, and otherwise in the order they were added. */
void symbol_table_sort(struct symbol_table *table);
/* Sorts, settles aliases, sizes and nesting, and indexes. */
void symbol_table_finish(struct symbol_table *table);
/* For symbols that were finished before. */
void symbol_table_index(struct symbol_table *table);

/* The number of symbols that start at or before `address`. */
size_t symbol_table_count_to(const struct symbol_table *table, uint64_t address);
/* The index of the innermost symbol that holds `address`, or NO_SYMBOL. */
uint32_t symbol_table_find(const struct symbol_table *table, uint64_t address);
/* The same, and narrows `reach`. */
uint32_t symbol_table_find_with_reach(const struct symbol_table *table, uint64_t address,
				      struct reach *reach);

/* Replaces `out` with the best name among the symbol's aliases. */
void symbol_table_name(const struct symbol_table *table, uint32_t id, bool demangled,
		       struct buffer *out);

void symbol_table_free(struct symbol_table *table);
