#include "binary/symbol_table.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/radix_sort.h"
#include "base/search.h"
#include "binary/demangle.h"

enum {
	NAME_LENGTH_MAX = 64 << 10,
	SMALL_NAMES = 32 << 10,
	NAMES_MAX = 1 << 30,
};

uint32_t symbol_table_add_name(struct symbol_table *table, const char *name, size_t length)
{
	uint32_t offset = table->name_file.size + table->names.size;
	buffer_add(&table->names, name, length);
	buffer_add_char(&table->names, '\0');
	return offset;
}

bool symbol_table_add_names(struct symbol_table *table, const struct name_file *names,
			    atomic_int *spare_descriptors, uint32_t *first)
{
	*first = table->name_file.size + table->names.size;
	if (names->size > NAMES_MAX)
		return false;
	if (!*first && names->size > SMALL_NAMES && spare_descriptors &&
	    atomic_fetch_sub(spare_descriptors, 1) > 0) {
		int fd = fcntl(names->fd, F_DUPFD_CLOEXEC, 0);
		if (fd >= 0) {
			table->name_file = (struct name_file){ fd, names->offset, names->size };
			return true;
		}
	}
	char *room = buffer_reserve(&table->names, names->size + 1);
	if (file_read_at(names->fd, room, names->size, names->offset) != (ssize_t)names->size)
		return false;
	table->names.size += names->size;
	buffer_add_char(&table->names, '\0');
	return true;
}

void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size, uint32_t name)
{
	size = MIN(size, UINT64_MAX - start);
	struct symbol symbol = { .start = start, .name = name, .size = MIN(size, SYMBOL_SIZE_MAX) };
	VEC_PUSH(&table->symbols, symbol);
}

void symbol_table_sort(struct symbol_table *table)
{
	VEC_RADIX_SORT(&table->symbols);
}

static uint64_t end_of(const struct symbol *symbol)
{
	return symbol->start + symbol->size;
}

static uint64_t merit_of(const struct symbol *symbol)
{
	return symbol->is_sizeless ? 0 : (uint64_t)symbol->size << 3 | symbol->rank;
}

/*
 * Leaves only the aliases that their names must decide between. Of sizeless ones the last wins, as
 * in perf. A sizeless symbol inside a function is a mere label.
 */
static void settle_aliases(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	size_t kept = 0;
	size_t group = 0;
	uint64_t covered = 0;
	for (size_t i = 0; i < table->symbols.count; i++) {
		struct symbol symbol = symbols[i];
		if (symbol.is_sizeless && symbol.start < covered)
			continue;
		if (!kept || symbols[group].start != symbol.start) {
			if (kept && symbols[group].is_sizeless &&
			    end_of(&symbols[group]) > symbol.start)
				symbols[group].size = symbol.start - symbols[group].start;
			group = kept;
		} else if (merit_of(&symbol) < merit_of(&symbols[group])) {
			continue;
		} else if (symbol.is_sizeless || merit_of(&symbol) > merit_of(&symbols[group])) {
			kept = group;
		}
		symbols[kept++] = symbol;
		if (!symbol.is_sizeless)
			covered = MAX(covered, end_of(&symbol));
	}
	table->symbols.count = kept;
}

static void find_resumptions(struct symbol_table *table)
{
	const struct symbol *symbols = table->symbols.items;
	VEC(uint32_t) open = { 0 };
	for (size_t i = 0; i < table->symbols.count; i++) {
		uint64_t next = i + 1 < table->symbols.count ? symbols[i + 1].start : UINT64_MAX;
		if (next == symbols[i].start)
			continue;
		uint64_t reached = end_of(&symbols[i]);
		if (reached > next)
			VEC_PUSH(&open, i);
		while (open.count && reached < next) {
			uint32_t outer = *VEC_LAST(&open);
			if (end_of(&symbols[outer]) > reached) {
				VEC_PUSH(&table->resumptions,
					 (struct resumption){ reached, outer });
				reached = end_of(&symbols[outer]);
			}
			if (reached <= next)
				open.count--;
		}
	}
	VEC_FREE(&open);
}

void symbol_table_index(struct symbol_table *table)
{
	const struct symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count;
	if (!count)
		return;
	/* The last symbols may be far from the rest, as modules are from the kernel. */
	uint64_t span = symbols[count - 1 - count / 64].start - symbols[0].start;
	unsigned shift = 0;
	while (span >> shift > count / 2 + 1)
		shift++;
	size_t slices = (span >> shift) + 1;
	uint32_t *buckets = xcalloc(slices + 2, sizeof(*buckets));
	for (size_t i = 0; i < count; i++)
		buckets[MIN((symbols[i].start - symbols[0].start) >> shift, slices) + 1] = i + 1;
	for (size_t slice = 1; slice < slices + 2; slice++)
		buckets[slice] = MAX(buckets[slice], buckets[slice - 1]);
	table->buckets = buckets;
	table->bucket_count = slices;
	table->bucket_shift = shift;
}

void symbol_table_finish(struct symbol_table *table)
{
	symbol_table_sort(table);
	settle_aliases(table);
	find_resumptions(table);
	symbol_table_index(table);
}

size_t symbol_table_count_to(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbols = table->symbols.items;
	if (!table->buckets || address < symbols[0].start)
		return 0;
	size_t slice =
		MIN((address - symbols[0].start) >> table->bucket_shift, table->bucket_count);
	size_t low = table->buckets[slice];
	size_t left = table->buckets[slice + 1] - low;
	return low + COUNT_LEADING(i, left, symbols[low + i].start <= address);
}

static uint32_t find_resumed(const struct symbol_table *table, uint64_t address,
			     struct reach *reach)
{
	size_t low = COUNT_LEADING(i, table->resumptions.count,
				   table->resumptions.items[i].start <= address);
	if (low < table->resumptions.count)
		reach_stop_at(reach, address, table->resumptions.items[low].start);
	if (!low)
		return NO_SYMBOL;
	struct resumption last = table->resumptions.items[low - 1];
	uint64_t end = end_of(&table->symbols.items[last.id]);
	reach_stop_at(reach, address, last.start);
	reach_stop_at(reach, address, end);
	return address < end ? last.id : NO_SYMBOL;
}

uint32_t symbol_table_find_with_reach(const struct symbol_table *table, uint64_t address,
				      struct reach *reach)
{
	const struct symbol *symbols = table->symbols.items;
	size_t count = symbol_table_count_to(table, address);
	if (count < table->symbols.count)
		reach_stop_at(reach, address, symbols[count].start);
	if (!count)
		return NO_SYMBOL;
	const struct symbol *last = &symbols[count - 1];
	reach_stop_at(reach, address, last->start);
	reach_stop_at(reach, address, end_of(last));
	return address < end_of(last) ? count - 1 : find_resumed(table, address, reach);
}

uint32_t symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	return symbol_table_find_with_reach(table, address, &REACH_ANY);
}

/* Appends the name at an offset, as it is spelled. */
static void read_name(const struct symbol_table *table, uint32_t name, struct buffer *out)
{
	const struct name_file *file = &table->name_file;
	if (name >= file->size) {
		size_t at = name - file->size;
		if (at < table->names.size) {
			const char *text = table->names.data + at;
			buffer_add(out, text,
				   strnlen(text, MIN(table->names.size - at, NAME_LENGTH_MAX)));
		}
		return;
	}
	for (size_t wanted = 256;; wanted *= 16) {
		char *room = buffer_reserve(out, wanted);
		ssize_t got = file_read_at(file->fd, room, MIN(wanted, file->size - name),
					   file->offset + name);
		size_t length = strnlen(room, MAX(got, 0));
		if (length < wanted || wanted >= NAME_LENGTH_MAX) {
			out->size += length;
			return;
		}
	}
}

/* As perf does, prefer fewer leading underscores and then the longer name. */
static bool is_worse_name(struct buffer *name, struct buffer *other)
{
	size_t underscores = strspn(buffer_string(name), "_");
	size_t other_underscores = strspn(buffer_string(other), "_");
	if (underscores != other_underscores)
		return underscores > other_underscores;
	return name->size < other->size;
}

static void read_shown_name(const struct symbol_table *table, uint32_t id, bool demangled,
			    struct buffer *out)
{
	out->size = 0;
	read_name(table, table->symbols.items[id].name, out);
	if (demangled)
		demangle_in_place(out);
}

void symbol_table_name(const struct symbol_table *table, uint32_t id, bool demangled,
		       struct buffer *out)
{
	const struct symbol *symbols = table->symbols.items;
	AUTO(buffer_free) struct buffer alias = { 0 };
	read_shown_name(table, id, demangled, out);
	for (; id && symbols[id - 1].start == symbols[id].start; id--) {
		read_shown_name(table, id - 1, demangled, &alias);
		if (alias.size && !is_worse_name(&alias, out)) {
			out->size = 0;
			buffer_add(out, alias.data, alias.size);
		}
	}
}

void symbol_table_free(struct symbol_table *table)
{
	if (table->mapping)
		munmap(table->mapping, table->mapping_size);
	else
		free(table->symbols.items);
	if (table->name_file.size)
		close(table->name_file.fd);
	free(table->resumptions.items);
	free(table->buckets);
	buffer_free(&table->names);
	*table = (struct symbol_table){ 0 };
}
