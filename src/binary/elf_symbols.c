#include "binary/elf_functions.h"

/* The kernel packs a module's code sections in their order, and puts those for start-up apart. */
struct code_section *elf_place_sections(const struct elf_file *file)
{
	struct code_section *places = xcalloc(file->sections.count + 1, sizeof(*places));
	uint64_t packed = 0;
	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];
		const GElf_Shdr *header = &section->header;
		if (!(header->sh_flags & SHF_EXECINSTR) || elf_section_is_plt(section))
			continue;
		if (file->header.e_type != ET_REL) {
			places[i].start = header->sh_addr;
			places[i].end = header->sh_addr + header->sh_size;
		} else if (strncmp(section->name, ".init", 5) != 0) {
			uint64_t alignment = MAX(header->sh_addralign, 1);
			places[i].start = places[i].bias = roundup(packed, alignment);
			places[i].end = packed = places[i].start + header->sh_size;
		}
	}
	return places;
}

static bool is_code_symbol(const GElf_Sym *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);
	if (type == STT_NOTYPE)
		return visibility != STV_HIDDEN && visibility != STV_INTERNAL;
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

/* $x, $d, $t and the like mark kinds of content, not functions. */
static bool is_mapping_symbol(const struct elf_file *file, const GElf_Sym *symbol,
			      struct file_window *names)
{
	unsigned machine = file->header.e_machine;
	if ((machine != EM_ARM && machine != EM_AARCH64 && machine != EM_RISCV) ||
	    symbol->st_info != GELF_ST_INFO(STB_LOCAL, STT_NOTYPE))
		return false;
	const char *first = window_read(names, symbol->st_name, 1);
	return first && *first == '$';
}

static void add_symbol(const struct elf_file *file, const GElf_Sym *symbol,
		       const struct code_section *section, uint32_t name, struct symbol_table *out)
{
	uint64_t start = symbol->st_value + section->bias;
	if (file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) != STT_OBJECT)
		start &= ~(uint64_t)1; /* the Thumb bit */
	if (start < section->start || start >= section->end)
		return;
	symbol_table_add(out, start, symbol->st_size ?: section->end - start, name);
	unsigned binding = GELF_ST_BIND(symbol->st_info);
	struct symbol *added = VEC_LAST(&out->symbols);
	added->is_sizeless = !symbol->st_size;
	added->rank = binding == STB_WEAK ? RANK_WEAK : RANK_LOCAL + (binding == STB_GLOBAL);
}

bool elf_add_names(const struct elf_file *file, const struct elf_section *table,
		   atomic_int *spare_descriptors, struct symbol_table *out, uint32_t *first,
		   uint32_t *size)
{
	const struct elf_section *strings =
		table ? elf_section_at(file, table->header.sh_link) : NULL;
	if (!strings || strings->header.sh_size > UINT32_MAX)
		return false;
	*size = strings->header.sh_size;
	struct name_file in_file = { file->fd, strings->header.sh_offset, *size };
	return symbol_table_add_names(out, &in_file, spare_descriptors, first);
}

bool elf_add_symbols(const struct elf_file *file, uint32_t type, atomic_int *spare_descriptors,
		     struct symbol_table *out)
{
	const struct elf_section *table = elf_section_of_type(file, type);
	uint32_t first_name;
	uint32_t names_size;
	if (!elf_add_names(file, table, spare_descriptors, out, &first_name, &names_size))
		return false;

	AUTO_FREE struct code_section *places = elf_place_sections(file);
	AUTO(window_free) struct file_window entries = window_over(file, table);
	AUTO(window_free)
	struct file_window names = window_over(file, elf_section_at(file, table->header.sh_link));
	size_t likely = MIN(table->header.sh_size / sizeof(Elf64_Sym), SYMBOL_COUNT_MAX);
	VEC_RESERVE(&out->symbols, out->symbols.count + likely);
	GElf_Sym symbol;
	for (size_t i = 1; i < SYMBOL_COUNT_MAX && elf_read_symbol(file, &entries, i, &symbol); i++)
		if (symbol.st_shndx < MIN(file->sections.count, SHN_LORESERVE) && symbol.st_name &&
		    symbol.st_name < names_size && is_code_symbol(&symbol) &&
		    !is_mapping_symbol(file, &symbol, &names))
			add_symbol(file, &symbol, &places[symbol.st_shndx],
				   first_name + symbol.st_name, out);
	return true;
}
