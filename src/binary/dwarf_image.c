#include "binary/dwarf_image.h"

#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum {
	PACKED_BY_ZSTD = 2,   /* ELFCOMPRESS_ZSTD, which older headers lack */
	EXPANSION_MAX = 1032, /* the most that deflate can reach */
	NAME_SIZE = 24,
	HUGE_PAGE = 2 << 20,
};

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	"info",	       "abbrev", "aranges", "str",	"line_str",
	"str_offsets", "addr",	 "ranges",  "rnglists", "line",
};

struct headers {
	Elf64_Ehdr file;
	Elf64_Shdr sections[DEBUG_SECTION_COUNT + 3];
	char names[DEBUG_SECTION_COUNT + 3][NAME_SIZE];
};

static const struct elf_section *find_section(const struct elf_file *file, const char *prefix,
					      enum dwarf_section section)
{
	char name[NAME_SIZE];
	snprintf(name, sizeof(name), "%s%s", prefix, section_names[section]);
	return elf_section_named(file, name);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return find_section(file, ".debug_", DEBUG_INFO) ||
	       find_section(file, ".zdebug_", DEBUG_INFO);
}

/* Returns the size of the header, which may be more than was there. */
static size_t read_packing(const struct elf_file *file, const struct elf_section *section,
			   struct dwarf_part *part)
{
	uint8_t header[sizeof(Elf64_Chdr)] = { 0 };
	file_read_at(file->fd, header, sizeof(header), section->header.sh_offset);
	if (section->name[1] == 'z') {
		part->packing = ELFCOMPRESS_ZLIB;
		part->size = be64toh(load_u64(header + 4));
		return 12;
	}
	bool is_wide = elf_file_is_64_bit(file);
	part->packing = load_u32(header) ?: UINT32_MAX;
	part->size = is_wide ? load_u64(header + 8) : load_u32(header + 4);
	return is_wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
}

static const char *place_section(struct dwarf_image *image, const struct elf_file *file,
				 enum dwarf_section which)
{
	const struct elf_section *section =
		find_section(file, ".debug_", which) ?: find_section(file, ".zdebug_", which);
	if (!section)
		return NULL;
	struct dwarf_part *part = &image->parts[which];
	size_t at = getpagesize() + section->header.sh_offset;
	size_t size = section->header.sh_size;
	if (!(section->header.sh_flags & SHF_COMPRESSED) && section->name[1] != 'z') {
		*part = (struct dwarf_part){ at, size };
		return NULL;
	}
	size_t header_size = read_packing(file, section, part);
	if (part->packing != ELFCOMPRESS_ZLIB && part->packing != PACKED_BY_ZSTD)
		return "it is compressed in an unknown way";
	if (size < header_size || part->size > HUGE_PAGE + size * EXPANSION_MAX)
		return "a compressed section is damaged";
	part->packed_at = at + header_size;
	part->packed_size = size - header_size;
	part->at = image->size;
	image->size += roundup(part->size, 8);
	return NULL;
}

static bool inflate_part(uint8_t *bytes, const struct dwarf_part *part)
{
	const uint8_t *packed = bytes + part->packed_at;
	if (part->packing == PACKED_BY_ZSTD)
		return ZSTD_decompress(bytes + part->at, part->size, packed, part->packed_size) ==
		       part->size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		out_of_memory();
	enum libdeflate_result result = libdeflate_zlib_decompress(
		inflater, packed, part->packed_size, bytes + part->at, part->size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

static bool unpack(struct dwarf_image *image, struct dwarf_part *part)
{
	if (!part->packing)
		return true;
	bool is_sound = inflate_part(image->bytes, part);
	size_t lead = part->packed_at % getpagesize();
	madvise(image->bytes + part->packed_at - lead, part->packed_size + lead, MADV_DONTNEED);
	part->packing = 0;
	if (!is_sound)
		part->size = 0;
	return is_sound;
}

struct cursor dwarf_image_section(struct dwarf_image *image, enum dwarf_section section)
{
	struct dwarf_part *part = &image->parts[section];
	unpack(image, part);
	return cursor_over(image->bytes + part->at, part->size);
}

static void add_header(struct headers *out, uint32_t type, const char *name, size_t at, size_t size)
{
	size_t index = out->file.e_shnum++;
	snprintf(out->names[index], NAME_SIZE, ".debug_%s", name);
	out->sections[index] = (Elf64_Shdr){ .sh_name = index * NAME_SIZE,
					     .sh_type = type,
					     .sh_offset = at,
					     .sh_size = size,
					     .sh_addralign = 1 };
}

static void write_headers(struct dwarf_image *image, const struct elf_file *file)
{
	struct headers *out = (struct headers *)image->bytes;
	out->file = (Elf64_Ehdr){ .e_type = ET_DYN,
				  .e_machine = file->header.e_machine,
				  .e_version = EV_CURRENT,
				  .e_shoff = offsetof(struct headers, sections),
				  .e_ehsize = sizeof(Elf64_Ehdr),
				  .e_shentsize = sizeof(Elf64_Shdr),
				  .e_shnum = 1,
				  .e_shstrndx = 1 };
	memcpy(out->file.e_ident, file->header.e_ident, EI_NIDENT);
	out->file.e_ident[EI_CLASS] = ELFCLASS64;
	add_header(out, SHT_STRTAB, "names", offsetof(struct headers, names), sizeof(out->names));
	/* Never read. Without it libdw refuses a dwz file that holds only strings. */
	add_header(out, SHT_PROGBITS, "frame", 0, 1);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		if (image->parts[i].size)
			add_header(out, SHT_PROGBITS, section_names[i], image->parts[i].at,
				   image->parts[i].size);
}

static const char *fill_image(struct dwarf_image *image, const struct elf_file *file)
{
	size_t page = getpagesize();
	image->file_size = roundup(file->status.st_size, page);
	image->size = page + image->file_size;
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		const char *why = place_section(image, file, i);
		if (why)
			return why;
	}
	/* Zeros at the end stop a string or a list that a damaged file leaves open. */
	image->size += page;
	void *bytes = mmap(NULL, image->size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	image->bytes = bytes == MAP_FAILED ? NULL : bytes;
	if (!image->bytes || mmap(image->bytes + page, file->status.st_size, PROT_READ,
				  MAP_PRIVATE | MAP_FIXED, file->fd, 0) == MAP_FAILED)
		return "it cannot be mapped into memory";
	for (size_t i = 0; i < DEBUG_LINE; i++)
		if (!unpack(image, &image->parts[i]))
			return "a compressed section is damaged";
	write_headers(image, file);
	image->elf = elf_memory((char *)image->bytes, image->size);
	image->dwarf = image->elf ? dwarf_begin_elf(image->elf, DWARF_C_READ, NULL) : NULL;
	return image->dwarf ? NULL : "it is damaged";
}

const char *dwarf_image_open(struct dwarf_image *image, const struct elf_file *file)
{
	const char *why = fill_image(image, file);
	if (why)
		dwarf_image_close(image);
	return why;
}

void dwarf_image_trim(struct dwarf_image *image)
{
	if (image->bytes)
		madvise(image->bytes + getpagesize(), image->file_size, MADV_DONTNEED);
}

void dwarf_image_close(struct dwarf_image *image)
{
	dwarf_end(image->dwarf);
	elf_end(image->elf);
	if (image->bytes)
		munmap(image->bytes, image->size);
	*image = (struct dwarf_image){ 0 };
}
