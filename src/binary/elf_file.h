/*
 * An open ELF file of either class, in the host's byte order. Its contents are read and never
 * mapped: touching a mapping makes far more of a large file resident than was needed.
 */
#pragma once

#include <gelf.h>

#include "base/build_id.h"
#include "base/file.h"

struct elf_section {
	const char *name;
	GElf_Shdr header;
};

/* All zeros is closed. */
struct elf_file {
	Elf *elf;
	int fd;
	struct stat status;
	GElf_Ehdr header;
	VEC(struct elf_section) sections;
	VEC(GElf_Phdr) segments;
	struct build_id id; /* the GNU build id, if it has one */
};

/* Takes over `fd`, which may be negative. False with errno set; ENOEXEC if it is not ELF. */
bool elf_file_adopt(struct elf_file *file, int fd);
bool elf_file_open(struct elf_file *file, const char *path);
bool elf_file_from_memory(struct elf_file *file, const void *bytes, size_t size);
bool elf_file_from_xz(struct elf_file *file, const struct buffer *packed);
bool elf_file_from_zstd(struct elf_file *file, const struct buffer *packed);
void elf_file_close(struct elf_file *file);

static inline bool elf_file_is_64_bit(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* Each gives NULL unless the section's contents lie within the file. */
const struct elf_section *elf_section_at(const struct elf_file *file, size_t index);
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type);

bool elf_section_is_plt(const struct elf_section *section);

/* Replaces `out` with the contents. False if `section` is NULL or too large to be true. */
bool elf_section_read(const struct elf_file *file, const struct elf_section *section,
		      struct buffer *out);

/* Reads a part of a file through a small buffer. */
struct file_window {
	int fd;
	uint64_t offset, size;
	struct buffer bytes;
	uint64_t at; /* where `bytes` start in the part */
};

struct file_window window_over(const struct elf_file *file, const struct elf_section *section);
const void *window_refill(struct file_window *window, uint64_t at, size_t size);
/* Reads all of the part now, if that is cheaper than so many scattered reads. */
void window_expect(struct file_window *window, size_t reads);
void window_free(struct file_window *window);

/* `size` bytes at `at` in the part, valid until the next call, or NULL. */
static inline const void *window_read(struct file_window *window, uint64_t at, size_t size)
{
	uint64_t within = at - window->at;
	if (LIKELY(within < window->bytes.size && size <= window->bytes.size - within))
		return window->bytes.data + within;
	return window_refill(window, at, size);
}

/* Reads entry `index` of a symbol table. False past its end. */
bool elf_read_symbol(const struct elf_file *file, struct file_window *table, size_t index,
		     GElf_Sym *out);
/* The same for a 64-bit file's relocations. */
bool elf_read_relocation(struct file_window *table, uint64_t index, Elf64_Rela *out);
/* Appends the string at `at`, or its first 4096 bytes. */
void elf_read_string(struct file_window *strings, uint64_t at, struct buffer *out);

/* Looks through ELF notes, whose fields are padded to `alignment`. */
bool build_id_from_notes(const struct buffer *notes, size_t alignment, struct build_id *out);
