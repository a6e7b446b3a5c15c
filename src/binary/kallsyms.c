#include "binary/kallsyms.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/lines.h"
#include "binary/cache.h"

#define STORED_MAGIC "TAKTKS01"

enum {
	SMALLEST_PAGE = 4096,
	TEXT_MAX = 256 << 20,
	MODULES_MAX = 8192,
};

/* The symbols, the modules and the names follow. */
struct stored_header {
	char magic[8];
	struct kernel_marks marks;
	uint32_t symbol_count, module_count;
	uint64_t names_size;
};

struct kernel_module *kallsyms_find_module(const struct kallsyms *symbols, const char *name)
{
	for (size_t i = symbols->modules.count; i--;) {
		struct kernel_module *module = &symbols->modules.items[i];
		if (strncmp(module->name, name, sizeof(module->name)) == 0)
			return module;
	}
	return NULL;
}

/* False for code that comes and goes: the recording itself says what that was. */
static bool add_to_module(struct kallsyms *symbols, const char *name, uint64_t start, uint64_t end)
{
	if (strcmp(name, "bpf") == 0 || strncmp(name, "__builtin__", 11) == 0)
		return false;
	struct kernel_module *module = kallsyms_find_module(symbols, name);
	if (!module) {
		if (symbols->modules.count == MODULES_MAX)
			return false;
		VEC_PUSH(&symbols->modules, (struct kernel_module){ .start = UINT64_MAX });
		module = VEC_LAST(&symbols->modules);
		memcpy(module->name, name, MIN(strlen(name), sizeof(module->name) - 1));
	}
	module->start = MIN(module->start, start - start % SMALLEST_PAGE);
	module->end = MAX(module->end, end);
	return true;
}

/* Returns whether the symbol marks the end of some code, and so is no function. */
static bool note_mark(struct kernel_marks *marks, const char *name, uint64_t address)
{
	if (name[0] != '_')
		return false;
	if (strcmp(name, "_text") == 0)
		marks->text = address;
	else if (strcmp(name, "_stext") == 0)
		marks->stext = address;
	else if (strcmp(name, "_etext") == 0)
		marks->etext = address;
	return strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0;
}

static void parse_line(char *line, struct kallsyms *out)
{
	uint64_t start;
	if (!lines_take_hex(&line, &start) || !start || start > UINT64_MAX - 2UL * SMALLEST_PAGE)
		return;
	char *rest;
	const char *type = strtok_r(line, " \t", &rest);
	const char *name = strtok_r(NULL, " \t", &rest);
	const char *module = strtok_r(NULL, " \t[]", &rest);
	if (!type || !name || type[1] || name[0] == '$')
		return;
	bool is_end = !module && note_mark(&out->marks, name, start);
	bool is_code = !is_end && strchr("tTwW", type[0]);
	if (!is_code && !is_end)
		return;
	/* Where a module's last function ends is not told, so it gets at least a page. */
	uint64_t end = roundup(start + SMALLEST_PAGE, SMALLEST_PAGE);
	if (module && !add_to_module(out, module, start, end))
		return;
	if (!module)
		out->marks.end = MAX(out->marks.end, is_end ? start : end);
	uint32_t offset = is_code ? symbol_table_add_name(&out->table, name, strlen(name)) : 0;
	symbol_table_add(&out->table, start, is_code ? SYMBOL_SIZE_MAX : 0, offset);
	VEC_LAST(&out->table.symbols)->is_sizeless = true;
}

/* The symbol that starts last before `end` reaches no further. */
static void end_code_at(struct symbol_table *table, uint64_t end)
{
	size_t count = symbol_table_count_to(table, end - 1);
	struct symbol *last = count ? &table->symbols.items[count - 1] : NULL;
	if (last && last->size > end - last->start)
		last->size = end - last->start;
}

bool kallsyms_parse(const char *path, struct kallsyms *out)
{
	AUTO(buffer_free) struct buffer content = { 0 };
	if (!file_read(path, TEXT_MAX, &content))
		return false;
	char *rest = lines_start(buffer_string(&content));
	for (char *line; (line = lines_next(&rest));)
		parse_line(line, out);
	if (!out->table.symbols.count) {
		kallsyms_free(out);
		errno = ENODATA;
		return false;
	}
	symbol_table_finish(&out->table);
	end_code_at(&out->table, out->marks.end);
	VEC_FOR_EACH(module, &out->modules)
		end_code_at(&out->table, module->end);
	return true;
}

static struct error *write_stored(int fd, const void *context)
{
	const struct kallsyms *symbols = context;
	const struct symbol_table *table = &symbols->table;
	struct stored_header header = { .marks = symbols->marks,
					.symbol_count = table->symbols.count,
					.module_count = symbols->modules.count,
					.names_size = table->names.size };
	memcpy(header.magic, STORED_MAGIC, sizeof(header.magic));
	if (!file_write_all(fd, &header, sizeof(header)) ||
	    !file_write_all(fd, table->symbols.items,
			    header.symbol_count * sizeof(struct symbol)) ||
	    !file_write_all(fd, symbols->modules.items,
			    header.module_count * sizeof(struct kernel_module)) ||
	    !file_write_all(fd, table->names.data, header.names_size))
		return error_errno("cannot write");
	return NULL;
}

struct error *kallsyms_store(const char *key, const struct kallsyms *symbols)
{
	const struct symbol_table *table = &symbols->table;
	uint64_t size = table->symbols.count * sizeof(struct symbol) + table->names.size;
	return error_context(cache_store(key, size, write_stored, symbols),
			     "cannot keep the kernel's symbols");
}

static bool map_stored(int fd, struct kallsyms *out)
{
	struct stored_header header;
	struct stat status;
	if (fstat(fd, &status) != 0 ||
	    file_read_at(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.magic, STORED_MAGIC, sizeof(header.magic)) != 0)
		return false;
	size_t modules_at = sizeof(header) + header.symbol_count * sizeof(struct symbol);
	size_t names_at = modules_at + header.module_count * sizeof(struct kernel_module);
	if (!header.names_size || header.names_size > TEXT_MAX ||
	    names_at + header.names_size != (uint64_t)status.st_size)
		return false;
	char *mapping = mmap(NULL, names_at, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping == MAP_FAILED)
		return false;
	out->marks = header.marks;
	out->table = (struct symbol_table){
		.symbols = { (void *)(mapping + sizeof(header)), header.symbol_count },
		.name_file = { fd, names_at, header.names_size },
		.mapping = mapping,
		.mapping_size = names_at,
	};
	const struct kernel_module *modules = (void *)(mapping + modules_at);
	for (size_t i = 0; i < header.module_count; i++)
		VEC_PUSH(&out->modules, modules[i]);
	symbol_table_index(&out->table);
	return true;
}

bool kallsyms_load(int fd, struct kallsyms *out)
{
	if (fd >= 0 && !map_stored(fd, out))
		close_descriptor_at(&fd);
	return fd >= 0;
}

void kallsyms_free(struct kallsyms *symbols)
{
	symbol_table_free(&symbols->table);
	free(symbols->modules.items);
	*symbols = (struct kallsyms){ 0 };
}
