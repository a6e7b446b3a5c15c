/* The address ranges in .eh_frame, as the Linux Standard Base lays it out. */
#include "binary/eh_frame.h"

#include "base/map.h"
#include "binary/elf_functions.h"

enum pointer_encoding {
	POINTER_NATIVE = 0x00,
	POINTER_ULEB128 = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORMAT = 0x0f,
	POINTER_PC_RELATIVE = 0x10,
	POINTER_UNKNOWN = 0xff,
};

/* Everything that is needed of an entry lies within this many bytes of its start. */
enum {
	ENTRY_HEAD = 64
};

uint64_t eh_read_value(const struct elf_file *file, struct cursor *in, unsigned encoding)
{
	switch (encoding & POINTER_FORMAT) {
	case POINTER_NATIVE:
		return elf_file_is_64_bit(file) ? cursor_u64(in) : cursor_u32(in);
	case POINTER_ULEB128:
		return cursor_uleb128(in);
	case POINTER_U16:
		return cursor_u16(in);
	case POINTER_S16:
		return (int16_t)cursor_u16(in);
	case POINTER_U32:
		return cursor_u32(in);
	case POINTER_S32:
		return (int32_t)cursor_u32(in);
	case POINTER_U64:
	case POINTER_S64:
		return cursor_u64(in);
	default:
		in->overran = true;
		return 0;
	}
}

/* `address` is that of the field itself. */
static uint64_t read_pointer(const struct elf_file *file, struct cursor *in, unsigned encoding,
			     uint64_t address)
{
	uint64_t value = eh_read_value(file, in, encoding);
	unsigned base = encoding & ~POINTER_FORMAT;
	if (base == POINTER_PC_RELATIVE)
		value += address;
	else if (base)
		in->overran = true;
	return elf_file_is_64_bit(file) ? value : (uint32_t)value;
}

unsigned eh_read_encoding(const struct elf_file *file, struct cursor *in)
{
	uint8_t version = cursor_u8(in);
	const char *letter = cursor_string(in);
	if (*letter != 'z')
		return *letter ? POINTER_UNKNOWN : POINTER_NATIVE;
	cursor_uleb128(in); /* code alignment */
	cursor_uleb128(in); /* data alignment */
	if (version == 1)
		cursor_u8(in); /* the register of the return address */
	else
		cursor_uleb128(in);
	cursor_uleb128(in); /* the size of what follows */
	for (letter++; *letter && *letter != 'R'; letter++) {
		if (*letter == 'P')
			eh_read_value(file, in, cursor_u8(in));
		else if (*letter == 'L')
			cursor_u8(in);
	}
	unsigned encoding = *letter ? cursor_u8(in) : POINTER_NATIVE;
	return in->overran ? POINTER_UNKNOWN : encoding;
}

GElf_Shdr eh_locate_by_segments(const struct elf_file *file)
{
	uint64_t address = 0;
	VEC_FOR_EACH(segment, &file->segments) {
		uint8_t head[12];
		if (segment->p_type != PT_GNU_EH_FRAME ||
		    file_read_at(file->fd, head, sizeof(head), segment->p_offset) != sizeof(head))
			continue;
		struct cursor in = cursor_over(head + 4, sizeof(head) - 4);
		address = read_pointer(file, &in, head[1], segment->p_vaddr + 4);
	}
	VEC_FOR_EACH(segment, &file->segments) {
		uint64_t within = address - segment->p_vaddr;
		if (address && segment->p_type == PT_LOAD && within < segment->p_filesz)
			return (GElf_Shdr){ .sh_addr = address,
					    .sh_offset = segment->p_offset + within,
					    .sh_size = segment->p_filesz - within };
	}
	return (GElf_Shdr){ 0 };
}

static bool is_covered(const struct symbol_table *known, uint64_t start, uint64_t size)
{
	uint32_t id = symbol_table_find(known, start);
	if (id == NO_SYMBOL)
		return false;
	const struct symbol *symbol = &known->symbols.items[id];
	return !symbol->is_sizeless && start + size <= symbol->start + symbol->size;
}

void elf_add_unwind_ranges(const struct elf_file *file, const struct symbol_table *known,
			   struct symbol_table *out)
{
	const struct elf_section *named = elf_section_named(file, ".eh_frame");
	struct elf_section section = { .header = named ? named->header
						       : eh_locate_by_segments(file) };
	AUTO(window_free) struct file_window window = window_over(file, &section);
	AUTO(map_free) struct map encodings = { 0 };
	for (uint64_t at = 0; at + 8 <= window.size && out->symbols.count < SYMBOL_COUNT_MAX;) {
		size_t available = MIN(window.size - at, ENTRY_HEAD);
		const uint8_t *head = window_read(&window, at, available);
		uint64_t length = head ? load_u32(head) : 0;
		if (length < 4 || length == UINT32_MAX)
			break;
		uint32_t to_common = load_u32(head + 4);
		struct cursor in = cursor_over(head + 8, MIN(available - 8, length - 4));
		if (!to_common) {
			map_put(&encodings, at, eh_read_encoding(file, &in));
		} else {
			unsigned encoding =
				map_get(&encodings, at + 4 - to_common) & POINTER_UNKNOWN;
			uint64_t start =
				read_pointer(file, &in, encoding, section.header.sh_addr + at + 8);
			uint64_t size = eh_read_value(file, &in, encoding);
			if (!in.overran && size && !is_covered(known, start, size))
				symbol_table_add(out, start, size, 0);
		}
		at += 4 + length;
	}
}
