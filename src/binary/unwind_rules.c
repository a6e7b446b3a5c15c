/* libdw interprets the tables. This turns its answers into small rules, once for each address. */
#include "binary/unwind_rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/eh_frame.h"
#include "binary/loading.h"
#include "binary/unwind_check.h"

enum {
	MAX_OPERATIONS = 64,
	/* The dynamic linker's entry code has no table, and is shorter than this. */
	ENTRY_CODE_SIZE = 80,
};

struct unwind_tables {
	struct elf_file image, debug;
	Dwarf_CFI *eh_frame, *debug_frame;
	Dwarf *dwarf;
	Elf *mapped_image;
	bool sought_debug_frame;
	struct map rule_by_offset;
	VEC(const struct unwind_rule *) rules;
	struct arena storage;
};

static const struct unwind_rule no_rule = { RULE_NONE };
static const struct unwind_rule data_rule = { RULE_DATA };
static const struct unwind_rule clone_rule = { RULE_CLONE };
static const struct unwind_rule stub_rule = { RULE_STUB };
static const struct unwind_rule outermost_rule = { RULE_OUTERMOST };

void unwind_tables_free(struct unwind_tables *tables)
{
	if (!tables)
		return;
	dwarf_cfi_end(tables->eh_frame);
	dwarf_end(tables->dwarf);
	elf_end(tables->mapped_image);
	elf_file_close(&tables->image);
	elf_file_close(&tables->debug);
	map_free(&tables->rule_by_offset);
	VEC_FREE(&tables->rules);
	arena_free(&tables->storage);
	free(tables);
}

/* What libdw needs is in memory by now, and a recording may have thousands of binaries. */
static void release_descriptor(struct elf_file *file)
{
	if (!file->elf)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	close_descriptor_at(&file->fd);
}

static Elf_Scn *scn_of(const struct elf_file *file, const struct elf_section *section)
{
	return elf_getscn(file->elf, section - file->sections.items);
}

/*
 * Without the section, libdw goes by the segments and asks for the whole file. libelf would read
 * all of it into memory, and leak what it had read before.
 */
static Dwarf_CFI *open_eh_frame(struct unwind_tables *tables)
{
	const struct elf_file *image = &tables->image;
	const struct elf_section *section = elf_section_named(image, ".eh_frame");
	if (section)
		return eh_frame_is_modest(image, elf_rawdata(scn_of(image, section), NULL),
					  section->header.sh_addr)
			       ? dwarf_getcfi_elf(image->elf)
			       : NULL;
	GElf_Shdr place = eh_locate_by_segments(image);
	tables->mapped_image = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
	if (!tables->mapped_image)
		return NULL;
	size_t size;
	char *bytes = elf_rawfile(tables->mapped_image, &size);
	elf_cntl(tables->mapped_image, ELF_C_FDDONE);
	if (!bytes || !place.sh_size || place.sh_offset >= size)
		return NULL;
	Elf_Data rest = { bytes + place.sh_offset, .d_size = size - place.sh_offset };
	return eh_frame_is_modest(image, &rest, place.sh_addr)
		       ? dwarf_getcfi_elf(tables->mapped_image)
		       : NULL;
}

static struct unwind_tables *open_tables(struct binary *binary)
{
	struct unwind_tables *tables = xcalloc(1, sizeof(*tables));
	const char *why;
	if (binary_open_image(binary, &tables->image, &why) == BINARY_READ)
		tables->eh_frame = open_eh_frame(tables);
	release_descriptor(&tables->image);
	return tables;
}

static const struct elf_section *find_debug_frame(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_frame") ?: elf_section_named(file, ".zdebug_frame");
}

/* Only on demand, because libdw then reads and inflates all the file's DWARF. */
static void open_debug_frame(struct binary *binary, struct unwind_tables *tables)
{
	tables->sought_debug_frame = true;
	const char *why;
	if (binary_open_image(binary, &tables->debug, &why) != BINARY_READ)
		return;
	if (!find_debug_frame(&tables->debug)) {
		AUTO(elf_file_close) struct elf_file image = tables->debug;
		tables->debug = (struct elf_file){ 0 };
		binary_open_debug_file(binary, &image, &tables->debug);
	}
	const struct elf_section *section = find_debug_frame(&tables->debug);
	if (section)
		tables->dwarf = dwarf_begin_elf(tables->debug.elf, DWARF_C_READ, NULL);
	if (tables->dwarf &&
	    debug_frame_is_modest(&tables->debug,
				  elf_getdata(scn_of(&tables->debug, section), NULL)))
		tables->debug_frame = dwarf_getcfi(tables->dwarf);
	release_descriptor(&tables->debug);
}

static bool is_small(uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset;
}

/* Whether the operations are just a register or the CFA, plus a constant. */
static bool simplify(const Dwarf_Op *ops, size_t count, struct unwind_value *out)
{
	uint64_t base = UNWIND_CFA;
	uint64_t offset = 0;
	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst) {
		offset = ops[1].number;
	} else if (count == 1 && (ops[0].atom == DW_OP_bregx || ops[0].atom == DW_OP_regx)) {
		base = ops[0].number;
		offset = ops[0].atom == DW_OP_bregx ? ops[0].number2 : 0;
		out->is_address &= ops[0].atom == DW_OP_bregx;
	} else if (count != 1 || ops[0].atom != DW_OP_call_frame_cfa) {
		return false;
	}
	out->base = (uint8_t)base;
	out->offset = (int32_t)offset;
	return base <= UNWIND_CFA && is_small(offset);
}

static bool convert(struct unwind_tables *tables, const Dwarf_Op *ops, size_t count,
		    struct unwind_value *out)
{
	if (count && ops[count - 1].atom == DW_OP_stack_value) {
		out->is_address = false;
		count--;
	}
	if (!count || count > MAX_OPERATIONS)
		return false;
	if (simplify(ops, count, out))
		return true;
	struct unwind_operation *operations =
		arena_alloc(&tables->storage, count * sizeof(*operations));
	for (size_t i = 0; i < count; i++)
		operations[i] =
			(struct unwind_operation){ ops[i].atom, ops[i].number, ops[i].number2 };
	out->operations = operations;
	out->operation_count = (uint8_t)count;
	return true;
}

static const struct unwind_rule *make_rule(struct unwind_tables *tables, Dwarf_Frame *frame)
{
	bool is_signal = false;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	struct unwind_rule head = { is_signal ? RULE_SIGNAL : RULE_CALL, (uint8_t)return_register };
	struct unwind_value saved[UNWIND_REGISTERS];
	Dwarf_Op *ops;
	size_t count;
	if (return_register < 0 || return_register >= UNWIND_REGISTERS ||
	    dwarf_frame_cfa(frame, &ops, &count) != 0 || !convert(tables, ops, count, &head.cfa))
		return &no_rule;

	bool is_x86 = tables->image.header.e_machine == EM_X86_64;
	int stack_pointer = is_x86 ? 7 : 31;
	for (int number = 0; number <= MAX(return_register, is_x86 ? 16 : 30); number++) {
		Dwarf_Op own[3];
		if (number == stack_pointer)
			continue;
		if (dwarf_frame_register(frame, number, own, &ops, &count) != 0)
			return &no_rule;
		if (!count && ops && number == return_register)
			return &outermost_rule;
		/* Other undefined registers count as unchanged: libdw takes rbx for undefined. */
		if (!count)
			continue;
		saved[head.count] =
			(struct unwind_value){ .target = (uint8_t)number, .is_address = true };
		if (!convert(tables, ops, count, &saved[head.count++]))
			return &no_rule;
	}
	struct unwind_rule *rule =
		arena_alloc(&tables->storage, sizeof(*rule) + head.count * sizeof(*saved));
	*rule = head;
	memcpy(rule->saved, saved, head.count * sizeof(*saved));
	return rule;
}

static const struct unwind_rule *rule_from(struct unwind_tables *tables, Dwarf_CFI *cfi,
					   uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	return cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 ? make_rule(tables, frame)
								     : &no_rule;
}

/* Not so in a program, whose entry code is followed at once by other code without a table. */
static bool is_linker_entry(struct unwind_tables *tables, uint64_t address)
{
	uint64_t entry = tables->image.header.e_entry;
	if (!entry || address - entry >= ENTRY_CODE_SIZE || tables->image.header.e_type != ET_DYN)
		return false;
	VEC_FOR_EACH(segment, &tables->image.segments)
		if (segment->p_type == PT_INTERP)
			return false;
	return rule_from(tables, tables->eh_frame, entry)->kind == RULE_NONE;
}

/* One table ends before the system call. Past test, jl, jz and ret, the new thread's starts. */
static bool is_after_clone(struct unwind_tables *tables, uint64_t address)
{
	return tables->image.header.e_machine == EM_X86_64 &&
	       rule_from(tables, tables->eh_frame, address + 8)->kind == RULE_OUTERMOST &&
	       rule_from(tables, tables->eh_frame, address + 7)->kind == RULE_NONE &&
	       rule_from(tables, tables->eh_frame, address - 2)->kind == RULE_NONE &&
	       rule_from(tables, tables->eh_frame, address - 3)->kind == RULE_CALL;
}

static const struct unwind_rule *rule_at(struct binary *binary, struct unwind_tables *tables,
					 uint64_t address)
{
	const struct unwind_rule *rule = rule_from(tables, tables->eh_frame, address);
	if (rule->kind != RULE_NONE)
		return rule;
	if (is_after_clone(tables, address))
		return &clone_rule;
	VEC_FOR_EACH(section, &tables->image.sections)
		if (address - section->header.sh_addr < section->header.sh_size &&
		    elf_section_is_plt(section))
			return &stub_rule;
	if (!tables->sought_debug_frame)
		open_debug_frame(binary, tables);
	rule = rule_from(tables, tables->debug_frame, address);
	return rule->kind == RULE_NONE && is_linker_entry(tables, address) ? &outermost_rule : rule;
}

static const struct unwind_rule *read_rule(struct binary *binary, struct unwind_tables *tables,
					   uint64_t offset)
{
	unsigned machine = tables->image.header.e_machine;
	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return &no_rule;
	VEC_FOR_EACH(segment, &tables->image.segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset - segment->p_offset < segment->p_filesz)
			return rule_at(binary, tables,
				       offset - segment->p_offset + segment->p_vaddr);
	return &data_rule;
}

const struct unwind_rule *binary_find_unwind_rule(struct binary *binary, uint64_t offset)
{
	if (binary->ref.kind != BINARY_FILE && binary->ref.kind != BINARY_VDSO)
		return &no_rule;
	pthread_mutex_lock(&binary->lock);
	if (!binary->unwind_tables)
		binary->unwind_tables = open_tables(binary);
	struct unwind_tables *tables = binary->unwind_tables;
	uint32_t number = map_get(&tables->rule_by_offset, offset);
	if (number == MAP_ABSENT) {
		number = (uint32_t)tables->rules.count;
		map_put(&tables->rule_by_offset, offset, number);
		VEC_PUSH(&tables->rules, read_rule(binary, tables, offset));
	}
	const struct unwind_rule *rule = tables->rules.items[number];
	pthread_mutex_unlock(&binary->lock);
	return rule;
}

void binary_forget_unwind_rules(struct binary *binary)
{
	unwind_tables_free(binary->unwind_tables);
	binary->unwind_tables = NULL;
}
