/*
 * A file's DWARF in memory, holding no descriptor. Left to itself, libdw would inflate every
 * section, slowly, and only from zlib. So it is shown a made-up ELF file with just those it needs.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "binary/elf_file.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_ARANGES,
	DEBUG_STR,
	DEBUG_LINE_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_LINE, /* inflated on first use; libdw needs only its size */
	DEBUG_SECTION_COUNT
};

struct dwarf_part {
	size_t at, size; /* in the image */
	size_t packed_at, packed_size;
	uint32_t packing; /* an ELFCOMPRESS number until it is inflated, then 0 */
};

/* All zeros is closed. */
struct dwarf_image {
	uint8_t *bytes; /* a page of headers, the file, and room for what is inflated */
	size_t size, file_size;
	struct dwarf_part parts[DEBUG_SECTION_COUNT];
	Elf *elf;
	Dwarf *dwarf;
};

bool elf_file_has_dwarf(const struct elf_file *file);

/* NULL on success, and otherwise what is wrong with the file. */
const char *dwarf_image_open(struct dwarf_image *image, const struct elf_file *file);
/* Inflates the section on first use. Empty if it is absent or damaged. */
struct cursor dwarf_image_section(struct dwarf_image *image, enum dwarf_section section);
/* Gives back the pages of the file. Those that are read again come from the page cache. */
void dwarf_image_trim(struct dwarf_image *image);
void dwarf_image_close(struct dwarf_image *image);
