/* Names for what code refers to, other than functions. */
#include "binary/code_image.h"
#include "binary/elf_functions.h"

enum {
	NAME_BYTES_MAX = 256 << 20
};

static void add_variables(const struct elf_file *file, uint32_t type, struct symbol_table *out)
{
	const struct elf_section *table = elf_section_of_type(file, type);
	uint32_t first_name;
	uint32_t names_size;
	if (!elf_add_names(file, table, NULL, out, &first_name, &names_size))
		return;
	AUTO(window_free) struct file_window entries = window_over(file, table);
	GElf_Sym symbol;
	for (size_t i = 1; i < SYMBOL_COUNT_MAX && elf_read_symbol(file, &entries, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx &&
		    symbol.st_shndx < SHN_LORESERVE && symbol.st_name &&
		    symbol.st_name < names_size)
			symbol_table_add(out, symbol.st_value, symbol.st_size ?: 1,
					 first_name + symbol.st_name);
}

static bool fills_got_slot(const struct elf_file *file, uint32_t type)
{
	if (file->header.e_machine == EM_X86_64)
		return type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ||
		       type == R_X86_64_TPOFF64;
	return type == R_AARCH64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
	       type == R_AARCH64_TLS_TPREL;
}

/* With `code` it adds that section's relocations, and without it GOT slots. */
static void add_relocations(const struct elf_file *file, const struct elf_section *section,
			    const struct code_section *code, struct symbol_table *out)
{
	const struct elf_section *table = elf_section_at(file, section->header.sh_link);
	if (!table)
		return;
	AUTO(window_free) struct file_window entries = window_over(file, section);
	AUTO(window_free) struct file_window symbols = window_over(file, table);
	AUTO(window_free)
	struct file_window strings = window_over(file, elf_section_at(file, table->header.sh_link));
	window_expect(&symbols, entries.size / sizeof(Elf64_Rela));
	window_expect(&strings, entries.size / sizeof(Elf64_Rela));
	AUTO(buffer_free) struct buffer name = { 0 };
	Elf64_Rela entry;
	for (size_t i = 0;
	     out->symbols.count < SYMBOL_COUNT_MAX && out->names.size < NAME_BYTES_MAX &&
	     elf_read_relocation(&entries, i, &entry);
	     i++) {
		GElf_Sym symbol;
		if ((!code && !fills_got_slot(file, ELF64_R_TYPE(entry.r_info))) ||
		    !elf_read_symbol(file, &symbols, ELF64_R_SYM(entry.r_info), &symbol))
			continue;
		name.size = 0;
		elf_read_string(&strings, symbol.st_name, &name);
		if (code && !name.size && symbol.st_shndx < file->sections.count)
			buffer_format(&name, "%.256s", file->sections.items[symbol.st_shndx].name);
		if (!name.size)
			continue;
		buffer_add_text(&name, code ? "" : "@got");
		symbol_table_add(out, entry.r_offset + (code ? code->bias : 0), code ? 1 : 8,
				 symbol_table_add_name(out, name.data, name.size));
	}
}

void code_image_read_names(struct code_image *image, const struct elf_file *debug)
{
	const struct elf_file *file = &image->file;
	bool is_linked = file->header.e_type != ET_REL;
	if (debug->elf)
		add_variables(debug, SHT_SYMTAB, &image->data);
	else if (is_linked)
		add_variables(file, elf_section_of_type(file, SHT_SYMTAB) ? SHT_SYMTAB : SHT_DYNSYM,
			      &image->data);
	AUTO_FREE struct code_section *places = elf_place_sections(file);
	for (size_t i = 0; i < file->sections.count && elf_file_is_64_bit(file); i++) {
		const struct elf_section *section = elf_section_at(file, i);
		if (!section || section->header.sh_type != SHT_RELA)
			continue;
		const struct code_section *code =
			&places[MIN(section->header.sh_info, file->sections.count)];
		if (is_linked && section->header.sh_flags & SHF_ALLOC)
			add_relocations(file, section, NULL, &image->data);
		else if (!is_linked && code->end > code->start)
			add_relocations(file, section, code, &image->relocations);
	}
	symbol_table_finish(&image->data);
	symbol_table_finish(&image->relocations);
}
