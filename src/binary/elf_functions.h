/* The three things in an ELF file that tell where its functions are. All give ELF addresses. */
#pragma once

#include "binary/elf_file.h"
#include "binary/symbol_table.h"

/*
 * Adds the code symbols of the table of this `type`, SHT_SYMTAB or SHT_DYNSYM. Those of a kernel
 * module are placed as the kernel loads them, from 0. False if there is no such table.
 */
bool elf_add_symbols(const struct elf_file *file, uint32_t type, atomic_int *spare_descriptors,
		     struct symbol_table *out);

/* Adds `name@plt` for each stub. `functions` names the stubs that lead to the file's own ifuncs. */
void elf_add_plt_entries(const struct elf_file *file, const struct symbol_table *functions,
			 struct symbol_table *out);

/* Adds, without names, the ranges in .eh_frame that no function in `known` covers already. */
void elf_add_unwind_ranges(const struct elf_file *file, const struct symbol_table *known,
			   struct symbol_table *out);

struct code_section {
	uint64_t start, end; /* equal if it holds no functions */
	uint64_t bias;
};

/* One for each section and an empty one after them, for the caller to free. */
struct code_section *elf_place_sections(const struct elf_file *file);

/* Adds the strings of a symbol table, which may be NULL, and gives their offset and size. */
bool elf_add_names(const struct elf_file *file, const struct elf_section *table,
		   atomic_int *spare_descriptors, struct symbol_table *out, uint32_t *first,
		   uint32_t *size);
