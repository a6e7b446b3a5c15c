#include "binary/source.h"

#include <dwarf.h>

#include "binary/dwarf_index.h"

/* NULL if the binary has no DWARF. */
static struct dwarf_index *index_of(struct binary *binary)
{
	if (binary_load(binary) != BINARY_READ)
		return NULL;
	if (UNLIKELY(!binary->dwarf)) {
		pthread_mutex_lock(&binary->dwarf_lock);
		if (!binary->dwarf) {
			struct dwarf_index *index = xcalloc(1, sizeof(*index));
			index->binary = binary;
			dwarf_index_open(index);
			binary->dwarf = index;
		}
		pthread_mutex_unlock(&binary->dwarf_lock);
	}
	struct dwarf_index *index = binary->dwarf;
	return index->image.dwarf ? index : NULL;
}

void binary_free_dwarf(struct binary *binary)
{
	struct dwarf_index *index = binary->dwarf;
	if (!index)
		return;
	dwarf_index_free_entries(index);
	dwarf_image_close(&index->image);
	dwarf_image_close(&index->shared);
	intern_free(&index->strings);
	map_free(&index->stamp_numbers);
	free(index->stamps.items);
	buffer_free(&index->scratch);
	free(index);
}

bool binary_has_dwarf(struct binary *binary)
{
	return index_of(binary);
}

static struct dwarf_unit *unit_at(struct dwarf_index *index, uint64_t offset, uint64_t *address)
{
	VEC_FOR_EACH(segment, &index->binary->segments) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address + index->bias;
			return dwarf_index_find_unit(index, *address);
		}
	}
	return NULL;
}

static struct line_table *lines_of(struct dwarf_index *index, struct dwarf_unit *unit)
{
	if (unit->has_read_lines)
		return &unit->lines;
	unit->has_read_lines = true;
	uint64_t offset = die_number(&unit->die, DW_AT_stmt_list, UINT64_MAX);
	if (offset != UINT64_MAX && !line_table_open(&unit->lines, &index->image, offset,
						     die_string(&unit->die, DW_AT_comp_dir)))
		dwarf_index_warn(index, "a line table is damaged\nBuild or install it again.");
	return &unit->lines;
}

static void keep_stamp(struct dwarf_index *index, const struct line_file *file)
{
	static const uint8_t unknown[SOURCE_MD5_SIZE];
	struct source_stamp stamp = { .modified_at = (int64_t)file->modified_at };
	stamp.has_md5 = file->md5 && memcmp(file->md5, unknown, sizeof(unknown)) != 0;
	if (stamp.has_md5)
		memcpy(stamp.md5, file->md5, sizeof(stamp.md5));
	if ((stamp.has_md5 || stamp.modified_at) &&
	    map_get(&index->stamp_numbers, (uintptr_t)file->path) == MAP_ABSENT) {
		map_put(&index->stamp_numbers, (uintptr_t)file->path, index->stamps.count);
		VEC_PUSH(&index->stamps, stamp);
	}
}

static const char *path_of(struct dwarf_index *index, struct line_table *table, uint64_t number)
{
	if (number >= table->files.entries.count)
		return NULL;
	struct line_file *file = &table->files.entries.items[number];
	if (!file->path && file->name) {
		line_table_path(table, file, &index->scratch);
		file->path = intern_string(&index->strings, buffer_string(&index->scratch));
		keep_stamp(index, file);
	}
	return file->path;
}

bool binary_find_line(struct binary *binary, uint64_t offset, struct source_line *out)
{
	struct dwarf_index *index = index_of(binary);
	if (!index)
		return false;
	pthread_mutex_lock(&binary->dwarf_lock);
	uint64_t address;
	struct dwarf_unit *unit = unit_at(index, offset, &address);
	const struct line_row *row =
		unit ? line_table_find(lines_of(index, unit), index->code_start, address) : NULL;
	const char *path = row ? path_of(index, &unit->lines, row->file) : NULL;
	if (path)
		*out = (struct source_line){ path, row->line };
	pthread_mutex_unlock(&binary->dwarf_lock);
	return path;
}

struct source_stamp binary_source_stamp(struct binary *binary, const char *file)
{
	struct source_stamp stamp = { 0 };
	struct dwarf_index *index = index_of(binary);
	if (!index)
		return stamp;
	pthread_mutex_lock(&binary->dwarf_lock);
	uint32_t number = map_get(&index->stamp_numbers, (uintptr_t)file);
	if (number != MAP_ABSENT)
		stamp = index->stamps.items[number];
	pthread_mutex_unlock(&binary->dwarf_lock);
	return stamp;
}

const struct inline_call *binary_find_inline(struct binary *binary, uint64_t offset)
{
	struct dwarf_index *index = index_of(binary);
	if (!index || index->lacks_shared)
		return NULL;
	pthread_mutex_lock(&binary->dwarf_lock);
	uint64_t address;
	struct dwarf_unit *unit = unit_at(index, offset, &address);
	const struct inline_call *call = unit ? dwarf_unit_find_call(index, unit, address) : NULL;
	pthread_mutex_unlock(&binary->dwarf_lock);
	return call;
}

const struct inline_call *inline_call_outer(const struct inline_call *call)
{
	return call->outer;
}

const char *inline_call_name(struct binary *binary, const struct inline_call *call)
{
	if (call->name)
		return call->name;
	struct dwarf_index *index = binary->dwarf;
	struct inline_call *own = (struct inline_call *)call;
	pthread_mutex_lock(&binary->dwarf_lock);
	dwarf_index_spell_name(index, &own->die);
	dwarf_index_note_read(index);
	own->name = intern_string(&index->strings, buffer_string(&index->scratch));
	pthread_mutex_unlock(&binary->dwarf_lock);
	return call->name;
}

struct source_line inline_call_site(struct binary *binary, const struct inline_call *call)
{
	struct dwarf_index *index = binary->dwarf;
	pthread_mutex_lock(&binary->dwarf_lock);
	Dwarf_Die die = call->die;
	const char *path = path_of(index, lines_of(index, call->unit),
				   die_number(&die, DW_AT_call_file, UINT64_MAX));
	struct source_line site = { path ?: "??", path ? die_number(&die, DW_AT_call_line, 0) : 0 };
	pthread_mutex_unlock(&binary->dwarf_lock);
	return site;
}
