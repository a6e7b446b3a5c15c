/*
 * Linkers order and size their stubs differently, so position says nothing sure. Each stub is
 * decoded to find the GOT slot that it jumps through, and that slot's relocation names it.
 */
#include "base/cursor.h"
#include "base/map.h"
#include "binary/elf_functions.h"

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define ARM64_BTI_C 0xd503245fU

struct stub {
	uint64_t start, end;
	uint64_t slot; /* 0 for a lazy-binding stub, which has `index` into .rela.plt instead */
	uint32_t index;
	Elf64_Rela relocation;
};

typedef VEC(struct stub) stub_list;

static bool skip(struct cursor *in, const char *bytes)
{
	size_t size = strlen(bytes);
	return cursor_left(in) >= size && memcmp(in->at, bytes, size) == 0 && cursor_take(in, size);
}

static bool decode_x86(struct cursor in, struct stub *stub)
{
	const uint8_t *first = in.at;
	stub->end = stub->start + 16;
	if (skip(&in, X86_ENDBR64) && skip(&in, "\x68")) { /* push $index */
		stub->index = cursor_u32(&in);
		return !in.overran;
	}
	if (skip(&in, "\x41\xbb")) /* mold's mov $index, %r11d */
		cursor_u32(&in);
	skip(&in, "\xf2");	    /* bnd */
	if (!skip(&in, "\xff\x25")) /* jmp *slot(%rip) */
		return false;
	int32_t distance = (int32_t)cursor_u32(&in);
	stub->slot = stub->start + (in.at - first) + distance;
	return !in.overran && stub->slot;
}

/* adrp x16, page; ldr x17, [x16, offset] */
static bool decode_arm64(struct cursor in, struct stub *stub)
{
	uint64_t at = stub->start;
	uint32_t adrp = cursor_u32(&in);
	if (adrp == ARM64_BTI_C) {
		adrp = cursor_u32(&in);
		at += 4;
	}
	uint32_t ldr = cursor_u32(&in);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return false;
	int64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages -= (pages & 1 << 20) << 1;
	stub->slot = (at & ~(uint64_t)0xfff) + pages * 4096 + (uint64_t)(ldr >> 10 & 0xfff) * 8;
	stub->end = stub->start + 24;
	return stub->slot;
}

static void find_stubs(const struct elf_file *file, const struct elf_section *section,
		       stub_list *stubs)
{
	AUTO(buffer_free) struct buffer code = { 0 };
	if (!section || !elf_section_is_plt(section) || !elf_section_read(file, section, &code))
		return;
	size_t first = stubs->count;
	for (size_t at = 0; at < code.size && stubs->count < SYMBOL_COUNT_MAX; at += 8) {
		struct cursor in = cursor_over(code.data + at, code.size - at);
		struct stub stub = { .start = section->header.sh_addr + at };
		if (!(file->header.e_machine == EM_X86_64 ? decode_x86 : decode_arm64)(in, &stub))
			continue;
		stub.end = MIN(stub.end, section->header.sh_addr + code.size);
		if (stubs->count > first)
			VEC_LAST(stubs)->end = MIN(VEC_LAST(stubs)->end, stub.start);
		VEC_PUSH(stubs, stub);
	}
}

static void find_relocations(const struct elf_file *file, stub_list *stubs)
{
	AUTO(map_free) struct map by_slot = { 0 };
	AUTO(window_free)
	struct file_window lazy = window_over(file, elf_section_named(file, ".rela.plt"));
	VEC_FOR_EACH(stub, stubs)
		if (stub->slot)
			map_put(&by_slot, stub->slot, stub - stubs->items);
		else
			elf_read_relocation(&lazy, stub->index, &stub->relocation);

	/* Most are of this kind, and no stub goes through one. */
	uint64_t relative =
		file->header.e_machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
	static const char *const tables[] = { ".rela.plt", ".rela.iplt", ".rela.dyn" };
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		AUTO(window_free)
		struct file_window table = window_over(file, elf_section_named(file, tables[i]));
		Elf64_Rela relocation;
		for (size_t at = 0; elf_read_relocation(&table, at, &relocation); at++) {
			if (relocation.r_info == relative)
				continue;
			uint32_t stub = map_get(&by_slot, relocation.r_offset);
			if (stub < stubs->count)
				stubs->items[stub].relocation = relocation;
		}
	}
}

static void name_ifunc(const Elf64_Rela *relocation, const struct symbol_table *functions,
		       struct buffer *out)
{
	uint32_t type = ELF64_R_TYPE(relocation->r_info);
	uint32_t id = symbol_table_find(functions, relocation->r_addend);
	if ((type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) && id != NO_SYMBOL &&
	    functions->symbols.items[id].start == (uint64_t)relocation->r_addend)
		symbol_table_name(functions, id, false, out);
	out->size = strcspn(buffer_string(out), "@");
}

void elf_add_plt_entries(const struct elf_file *file, const struct symbol_table *functions,
			 struct symbol_table *out)
{
	unsigned machine = file->header.e_machine;
	if (!elf_file_is_64_bit(file) || (machine != EM_X86_64 && machine != EM_AARCH64))
		return;
	stub_list stubs = { 0 };
	for (size_t i = 0; i < file->sections.count; i++)
		find_stubs(file, elf_section_at(file, i), &stubs);
	if (stubs.count)
		find_relocations(file, &stubs);

	const struct elf_section *dynsym = elf_section_of_type(file, SHT_DYNSYM);
	AUTO(window_free) struct file_window symbols = window_over(file, dynsym);
	AUTO(window_free)
	struct file_window strings =
		window_over(file, dynsym ? elf_section_at(file, dynsym->header.sh_link) : NULL);
	window_expect(&symbols, stubs.count);
	window_expect(&strings, stubs.count);
	AUTO(buffer_free) struct buffer name = { 0 };
	VEC_FOR_EACH(stub, &stubs) {
		size_t index = ELF64_R_SYM(stub->relocation.r_info);
		GElf_Sym symbol;
		name.size = 0;
		if (!index)
			name_ifunc(&stub->relocation, functions, &name);
		else if (elf_read_symbol(file, &symbols, index, &symbol))
			elf_read_string(&strings, symbol.st_name, &name);
		if (!name.size || out->names.size > 64 << 20)
			continue;
		buffer_add_text(&name, "@plt");
		symbol_table_add(out, stub->start, stub->end - stub->start,
				 symbol_table_add_name(out, name.data, name.size));
	}
	VEC_FREE(&stubs);
}
