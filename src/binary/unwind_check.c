#include "binary/unwind_check.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"
#include "binary/eh_frame.h"

enum {
	REGISTERS_MAX = 1024,
	STATES_MAX = 256,
	HAS_OWN_DATA = 1 << 8, /* beside an encoding: each entry says how much data to skip */
	FIXED_DATA_SHIFT = 9,  /* and above that, how much there is otherwise */
	ENCODING_BASE = 0xf0,
};

/* Operands: a register, a number, a block, a pointer, or so many bytes. */
/* clang-format off */
static const char *const operands[0x40] = {
	[DW_CFA_set_loc] = "p",
	[DW_CFA_advance_loc1] = "1", [DW_CFA_advance_loc2] = "2", [DW_CFA_advance_loc4] = "4",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_offset_extended] = "rn", [DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
	[DW_CFA_val_offset] = "rn", [DW_CFA_val_offset_sf] = "rn", [DW_CFA_register] = "rn",
	[DW_CFA_restore_extended] = "r", [DW_CFA_undefined] = "r", [DW_CFA_same_value] = "r",
	[DW_CFA_expression] = "rb", [DW_CFA_val_expression] = "rb",
	[DW_CFA_def_cfa] = "nn", [DW_CFA_def_cfa_sf] = "nn", [DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n", [DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_def_cfa_expression] = "b", [DW_CFA_GNU_args_size] = "n",
};
/* clang-format on */

struct check {
	const struct elf_file *file;
	Elf_Data *table;
	bool is_eh_frame;
	struct map layouts; /* by common entry: that of the entries which share it */
	uint8_t *starts;    /* a bit for each byte of the table: a checked entry starts there */
	uint64_t checked_bytes;
};

static void check_free(struct check *check)
{
	map_free(&check->layouts);
	free(check->starts);
}

static bool are_modest(const struct elf_file *file, struct cursor in, unsigned encoding)
{
	for (unsigned states = 0; cursor_left(&in);) {
		uint8_t code = cursor_u8(&in);
		states += code == DW_CFA_remember_state;
		states -= code == DW_CFA_restore_state && states;
		if (states > STATES_MAX)
			return false;
		const char *kind = code < COUNT_OF(operands)	    ? operands[code]
				   : (code & 0xc0) == DW_CFA_offset ? "n"
								    : NULL;
		for (; kind && *kind; kind++) {
			uint64_t number = *kind >= 'a' && *kind != 'p' ? cursor_uleb128(&in) : 0;
			if (*kind == 'r' && number >= REGISTERS_MAX)
				return false;
			if (*kind == 'p')
				eh_read_value(file, &in, encoding);
			else if (*kind < 'a' || *kind == 'b')
				cursor_take(&in, *kind == 'b' ? number : (uint64_t)*kind - '0');
		}
	}
	return true;
}

/* MAP_ABSENT unless it is a modest one. */
static uint32_t layout_of(struct check *check, Dwarf_Off at)
{
	uint32_t layout = map_get(&check->layouts, at);
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	if (layout != MAP_ABSENT ||
	    dwarf_next_cfi(check->file->header.e_ident, check->table, check->is_eh_frame, at, &next,
			   &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return layout;
	const Dwarf_CIE *common = &entry.cie;
	const uint8_t *end = common->initial_instructions_end;
	struct cursor head = { (const uint8_t *)common->augmentation - 1, end };
	layout = eh_read_encoding(check->file, &head);
	if (common->initial_instructions > end || common->fde_augmentation_data_size > UINT16_MAX ||
	    !are_modest(check->file, (struct cursor){ common->initial_instructions, end }, layout))
		return MAP_ABSENT;
	layout |= common->augmentation[0] == 'z'
			  ? HAS_OWN_DATA
			  : common->fde_augmentation_data_size << FIXED_DATA_SHIFT;
	map_put(&check->layouts, at, layout);
	return layout;
}

static bool is_modest_entry(struct check *check, const Dwarf_FDE *entry)
{
	uint32_t layout = layout_of(check, entry->CIE_pointer);
	if (layout == MAP_ABSENT || entry->start > entry->end)
		return false;
	struct cursor in = { entry->start, entry->end };
	eh_read_value(check->file, &in, layout); /* the start of its code */
	eh_read_value(check->file, &in, layout); /* and the size */
	cursor_take(&in, layout & HAS_OWN_DATA ? cursor_uleb128(&in) : layout >> FIXED_DATA_SHIFT);
	return !in.overran && are_modest(check->file, in, layout);
}

/* Sets `next` to where the following entry starts, or to UINT64_MAX if that is unknown. */
static bool is_modest_at(struct check *check, Dwarf_Off at, Dwarf_Off *next)
{
	Dwarf_CFI_Entry entry;
	*next = UINT64_MAX;
	if (dwarf_next_cfi(check->file->header.e_ident, check->table, check->is_eh_frame, at, next,
			   &entry) != 0 ||
	    dwarf_cfi_cie_p(&entry))
		return true;
	check->starts[at / 8] |= 1 << at % 8;
	/* Entries that overlap would take quadratic time. */
	check->checked_bytes += *next - at;
	return check->checked_bytes <= check->table->d_size && is_modest_entry(check, &entry.fde);
}

static bool has_modest_entries(struct check *check)
{
	check->starts = xcalloc(check->table->d_size / 8 + 1, 1);
	for (Dwarf_Off at = 0, next; at < check->table->d_size; at = MAX(next, at + 1))
		if (!is_modest_at(check, at, &next))
			return false;
	return true;
}

/* libdw goes wherever .eh_frame_hdr says, also past a mark that ends the table. */
static bool lists_modest_entries(struct check *check, GElf_Shdr index, uint64_t address)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };
	if (!elf_section_read(check->file, &(struct elf_section){ .header = index }, &bytes))
		return false;
	struct cursor in = cursor_over(bytes.data, bytes.size);
	const uint8_t *head = cursor_take(&in, 4); /* a version and three encodings */
	if (!head || head[2] == DW_EH_PE_omit || head[3] == DW_EH_PE_omit)
		return true;
	eh_read_value(check->file, &in, head[1]);
	for (uint64_t left = eh_read_value(check->file, &in, head[2]); left; left--) {
		eh_read_value(check->file, &in, head[3]); /* the start of its code */
		uint64_t at = index.sh_addr + eh_read_value(check->file, &in, head[3]) - address;
		if ((head[3] & ENCODING_BASE) != DW_EH_PE_datarel || in.overran)
			return false;
		Dwarf_Off next;
		if (at < check->table->d_size && !(check->starts[at / 8] & 1 << at % 8) &&
		    !is_modest_at(check, at, &next))
			return false;
	}
	return true;
}

bool eh_frame_is_modest(const struct elf_file *file, Elf_Data *table, uint64_t address)
{
	AUTO(check_free) struct check check = { file, table, true };
	if (!table || !table->d_buf || !has_modest_entries(&check))
		return false;
	/* libdw takes the section if .eh_frame has one, and otherwise the segment. */
	unsigned indexes = 0;
	GElf_Shdr index = { 0 };
	if (elf_section_named(file, ".eh_frame")) {
		VEC_FOR_EACH(section, &file->sections)
			if (strcmp(section->name, ".eh_frame_hdr") == 0 && !indexes++)
				index = section->header;
	} else {
		VEC_FOR_EACH(segment, &file->segments)
			if (segment->p_type == PT_GNU_EH_FRAME && !indexes++)
				index = (GElf_Shdr){ .sh_addr = segment->p_vaddr,
						     .sh_offset = segment->p_offset,
						     .sh_size = segment->p_filesz };
	}
	return !indexes || (indexes == 1 && lists_modest_entries(&check, index, address));
}

bool debug_frame_is_modest(const struct elf_file *file, Elf_Data *table)
{
	AUTO(check_free) struct check check = { file, table };
	return table && table->d_buf && has_modest_entries(&check);
}
