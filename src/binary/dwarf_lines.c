#include "binary/dwarf_lines.h"

#include "base/search.h"

#include <dwarf.h>

struct header_reader {
	struct cursor in;
	struct dwarf_image *image;
	bool is_wide;
};

static uint64_t read_offset(struct header_reader *reader)
{
	return reader->is_wide ? cursor_u64(&reader->in) : cursor_u32(&reader->in);
}

static const char *read_string_in(struct header_reader *reader, enum dwarf_section section)
{
	struct cursor strings = dwarf_image_section(reader->image, section);
	cursor_take(&strings, read_offset(reader));
	const char *text = cursor_string(&strings);
	reader->in.overran |= strings.overran;
	return text;
}

struct field {
	const char *text;
	const uint8_t *sixteen_bytes;
	uint64_t number;
};

static struct field read_field(struct header_reader *reader, uint64_t form)
{
	struct cursor *in = &reader->in;
	switch (form) {
	case DW_FORM_string:
		return (struct field){ .text = cursor_string(in) };
	case DW_FORM_line_strp:
		return (struct field){ .text = read_string_in(reader, DEBUG_LINE_STR) };
	case DW_FORM_strp:
		return (struct field){ .text = read_string_in(reader, DEBUG_STR) };
	case DW_FORM_udata:
		return (struct field){ .number = cursor_uleb128(in) };
	case DW_FORM_data1:
		return (struct field){ .number = cursor_u8(in) };
	case DW_FORM_data2:
		return (struct field){ .number = cursor_u16(in) };
	case DW_FORM_data4:
		return (struct field){ .number = cursor_u32(in) };
	case DW_FORM_data8:
		return (struct field){ .number = cursor_u64(in) };
	case DW_FORM_data16:
		return (struct field){ .sixteen_bytes = cursor_take(in, 16) };
	case DW_FORM_block:
		cursor_take(in, cursor_uleb128(in));
		break;
	default:
		in->overran = true;
	}
	return (struct field){ 0 };
}

static void read_entries(struct header_reader *reader, struct line_files *out)
{
	struct cursor *in = &reader->in;
	unsigned field_count = cursor_u8(in);
	const struct cursor layout = *in;
	for (unsigned i = 0; i < 2 * field_count; i++)
		cursor_uleb128(in);
	for (uint64_t left = cursor_uleb128(in); left && field_count && !in->overran; left--) {
		struct cursor fields = layout;
		struct line_file file = { 0 };
		for (unsigned i = 0; i < field_count; i++) {
			uint64_t meaning = cursor_uleb128(&fields);
			struct field field = read_field(reader, cursor_uleb128(&fields));
			if (meaning == DW_LNCT_path)
				file.name = field.text;
			else if (meaning == DW_LNCT_directory_index)
				file.folder = field.number;
			else if (meaning == DW_LNCT_timestamp)
				file.modified_at = field.number;
			else if (meaning == DW_LNCT_MD5)
				file.md5 = field.sixteen_bytes;
		}
		VEC_PUSH(&out->entries, file);
	}
}

/* Before DWARF 5, both lists count from 1. */
static void read_old_entries(struct cursor *in, bool are_files, struct line_files *out)
{
	VEC_PUSH(&out->entries, (struct line_file){ 0 });
	for (const char *name; *(name = cursor_string(in));) {
		struct line_file file = { name };
		if (are_files) {
			file.folder = cursor_uleb128(in);
			file.modified_at = cursor_uleb128(in);
			cursor_uleb128(in); /* its size */
		}
		VEC_PUSH(&out->entries, file);
	}
}

bool line_table_open(struct line_table *table, struct dwarf_image *image, uint64_t offset,
		     const char *unit_folder)
{
	struct header_reader reader = { dwarf_image_section(image, DEBUG_LINE), image };
	struct cursor *in = &reader.in;
	cursor_take(in, offset);
	uint64_t size = cursor_u32(in);
	reader.is_wide = size == UINT32_MAX;
	*in = cursor_split(in, reader.is_wide ? cursor_u64(in) : size);
	unsigned version = cursor_u16(in);
	cursor_take(in, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	uint64_t header_size = read_offset(&reader);
	table->program = *in;
	*in = cursor_split(&table->program, header_size);
	table->unit_folder = unit_folder;
	table->address_step = cursor_u8(in);
	cursor_take(in, version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
	table->line_base = (int8_t)cursor_u8(in);
	table->line_range = cursor_u8(in);
	table->first_special = cursor_u8(in);
	table->operand_counts = cursor_take(in, table->first_special - 1ULL);
	if (version >= 5) {
		read_entries(&reader, &table->folders);
		read_entries(&reader, &table->files);
	} else {
		read_old_entries(in, false, &table->folders);
		read_old_entries(in, true, &table->files);
	}
	if (!in->overran && table->line_range && version >= 2 && version <= 5)
		return true;
	line_table_free(table);
	return false;
}

static size_t rows_in_open_sequence(const struct line_table *table)
{
	return table->rows.count - *VEC_LAST(&table->sequence_starts);
}

/* Of the rows at one address, the last is the one that covers code. */
static void add_row(struct line_table *table, struct line_row row)
{
	struct line_row *last = rows_in_open_sequence(table) ? VEC_LAST(&table->rows) : NULL;
	if (last && last->address == row.address)
		*last = row;
	else if (!last || last->line != row.line || last->file != row.file)
		VEC_PUSH(&table->rows, row);
}

static void end_sequence(struct line_table *table, uint64_t code_start, uint64_t end)
{
	size_t first = *VEC_LAST(&table->sequence_starts);
	if (first == table->rows.count || table->rows.items[first].address < code_start) {
		table->rows.count = first;
		return;
	}
	range_index_add(&table->sequences, table->rows.items[first].address, end,
			table->sequence_starts.count - 1);
	VEC_PUSH(&table->sequence_starts, table->rows.count);
}

static void run_extended(struct line_table *table, uint64_t code_start, struct line_row *row)
{
	struct cursor in = cursor_split(&table->program, cursor_uleb128(&table->program));
	unsigned opcode = cursor_u8(&in);
	if (opcode == DW_LNE_set_address) {
		row->address = cursor_left(&in) == 4 ? cursor_u32(&in) : cursor_u64(&in);
	} else if (opcode == DW_LNE_end_sequence) {
		end_sequence(table, code_start, row->address);
		*row = (struct line_row){ .file = 1, .line = 1 };
	}
}

static uint64_t special_advance(const struct line_table *table, unsigned opcode)
{
	return (uint64_t)table->address_step *
	       ((opcode - table->first_special) / table->line_range);
}

static void run_standard(struct line_table *table, unsigned opcode, struct line_row *row)
{
	struct cursor *in = &table->program;
	switch (opcode) {
	case DW_LNS_copy:
		add_row(table, *row);
		break;
	case DW_LNS_advance_pc:
		row->address += table->address_step * cursor_uleb128(in);
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_sleb128(in);
		break;
	case DW_LNS_set_file:
		row->file = cursor_uleb128(in);
		break;
	case DW_LNS_const_add_pc:
		row->address += special_advance(table, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(in);
		break;
	default:
		for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
			cursor_uleb128(in);
	}
}

static void run_program(struct line_table *table, uint64_t code_start)
{
	struct line_row row = { .file = 1, .line = 1 };
	VEC_PUSH(&table->sequence_starts, 0);
	while (cursor_left(&table->program)) {
		unsigned opcode = cursor_u8(&table->program);
		if (opcode >= table->first_special) {
			row.address += special_advance(table, opcode);
			row.line += table->line_base +
				    (opcode - table->first_special) % table->line_range;
			add_row(table, row);
		} else if (opcode) {
			run_standard(table, opcode, &row);
		} else {
			run_extended(table, code_start, &row);
		}
	}
	range_index_finish(&table->sequences);
}

const struct line_row *line_table_find(struct line_table *table, uint64_t code_start,
				       uint64_t address)
{
	if (cursor_left(&table->program))
		run_program(table, code_start);
	uint64_t sequence = range_index_find(&table->sequences, address);
	if (sequence == NO_RANGE)
		return NULL;
	const size_t *starts = &table->sequence_starts.items[sequence];
	const struct line_row *rows = &table->rows.items[starts[0]];
	return rows + COUNT_LEADING(i, starts[1] - starts[0] - 1, rows[i + 1].address <= address);
}

static void add_to_path(struct buffer *path, const char *part)
{
	if (!part)
		return;
	if (part[0] == '/')
		path->size = 0;
	else if (path->size && path->data[path->size - 1] != '/')
		buffer_add_char(path, '/');
	while (path->size && strncmp(part, "./", 2) == 0)
		part += 2;
	if (!path->size || strcmp(part, ".") != 0)
		buffer_add_text(path, part);
}

void line_table_path(const struct line_table *table, const struct line_file *file,
		     struct buffer *out)
{
	const struct line_file *folders = table->folders.entries.items;
	size_t count = table->folders.entries.count;
	out->size = 0;
	/* In DWARF 5 the first folder is the unit's own. */
	add_to_path(out, count && folders[0].name && *folders[0].name ? folders[0].name
								      : table->unit_folder);
	if (file->folder && file->folder < count)
		add_to_path(out, folders[file->folder].name);
	add_to_path(out, file->name);
}

void line_table_free(struct line_table *table)
{
	free(table->folders.entries.items);
	free(table->files.entries.items);
	free(table->rows.items);
	free(table->sequence_starts.items);
	range_index_free(&table->sequences);
	*table = (struct line_table){ 0 };
}
