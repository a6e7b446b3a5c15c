#include "binary/elf_file.h"

#include <errno.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/cursor.h"

enum {
	WINDOW_SIZE = 32 << 10,
	BYTES_WORTH_A_READ = 2048,
	STRING_MAX = 4096,
	NOTES_MAX = 64 << 10,
	SECTION_MAX = 256 << 20,
	HEADERS_MAX = 1 << 20,
	HOST_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
};

bool build_id_from_notes(const struct buffer *notes, size_t alignment, struct build_id *out)
{
	struct cursor in = cursor_over(notes->data, notes->size);
	while (cursor_left(&in)) {
		uint32_t name_size = cursor_u32(&in);
		uint32_t size = cursor_u32(&in);
		uint32_t type = cursor_u32(&in);
		const char *name = cursor_take(&in, name_size);
		cursor_take(&in, (cursor_left(&in) - notes->size) % alignment);
		const void *bytes = cursor_take(&in, size);
		if (!name || !bytes)
			break;
		if (type == NT_GNU_BUILD_ID && size && name_size == 4 &&
		    memcmp(name, "GNU", 4) == 0) {
			*out = (struct build_id){ .size = MIN(size, BUILD_ID_MAX) };
			memcpy(out->bytes, bytes, out->size);
			return true;
		}
		cursor_take(&in, (cursor_left(&in) - notes->size) % alignment);
	}
	return false;
}

static bool read_part(int fd, uint64_t offset, size_t size, struct buffer *out)
{
	out->size = 0;
	if (file_read_at(fd, buffer_reserve(out, size), size, offset) != (ssize_t)size)
		return false;
	out->size = size;
	return true;
}

static bool read_build_id(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
	AUTO(buffer_free) struct buffer notes = { 0 };
	return read_part(file->fd, offset, MIN(size, NOTES_MAX), &notes) &&
	       build_id_from_notes(&notes, alignment == 8 ? 8 : 4, &file->id);
}

/* Sections first: a debug file keeps its binary's segments, whose offsets are no longer true. */
static void find_build_id(struct elf_file *file)
{
	VEC_FOR_EACH(section, &file->sections) {
		const GElf_Shdr *header = &section->header;
		if (header->sh_type == SHT_NOTE &&
		    read_build_id(file, header->sh_offset, header->sh_size, header->sh_addralign))
			return;
	}
	VEC_FOR_EACH(segment, &file->segments)
		if (segment->p_type == PT_NOTE &&
		    read_build_id(file, segment->p_offset, segment->p_filesz, segment->p_align))
			return;
}

static void read_headers(struct elf_file *file)
{
	size_t count = 0;
	size_t names = 0;
	if (elf_getphdrnum(file->elf, &count) != 0)
		count = 0;
	GElf_Phdr segment;
	for (int i = 0; i < (int)MIN(count, HEADERS_MAX) && gelf_getphdr(file->elf, i, &segment);
	     i++)
		VEC_PUSH(&file->segments, segment);
	if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0)
		return;
	struct elf_section section;
	for (size_t i = 0; i < MIN(count, HEADERS_MAX); i++) {
		if (!gelf_getshdr(elf_getscn(file->elf, i), &section.header))
			break;
		section.name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
		VEC_PUSH(&file->sections, section);
	}
}

bool elf_file_adopt(struct elf_file *file, int fd)
{
	*file = (struct elf_file){ 0 };
	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	Elf *elf = fstat(fd, &file->status) == 0 && S_ISREG(file->status.st_mode) &&
				   file->status.st_size
			   ? elf_begin(fd, ELF_C_READ, NULL)
			   : NULL;
	if (!elf || !gelf_getehdr(elf, &file->header) ||
	    file->header.e_ident[EI_DATA] != HOST_ORDER) {
		elf_end(elf);
		close(fd);
		errno = ENOEXEC;
		return false;
	}
	file->elf = elf;
	file->fd = fd;
	read_headers(file);
	find_build_id(file);
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	errno = ENOEXEC;
	return elf_file_adopt(file, file_is_empty(path) ? -1 : file_open_regular(path, NULL));
}

bool elf_file_from_memory(struct elf_file *file, const void *bytes, size_t size)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);
	if (fd >= 0 && !file_write_all(fd, bytes, size))
		close_descriptor_at(&fd);
	return elf_file_adopt(file, fd);
}

bool elf_file_from_xz(struct elf_file *file, const struct buffer *packed)
{
	AUTO(buffer_free) struct buffer image = { 0 };
	AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, SECTION_MAX, 0);
	stream.next_in = (const uint8_t *)packed->data;
	stream.avail_in = packed->size;
	while (result == LZMA_OK && image.size < SECTION_MAX) {
		stream.next_out = (uint8_t *)buffer_reserve(&image, WINDOW_SIZE);
		stream.avail_out = WINDOW_SIZE;
		result = lzma_code(&stream, LZMA_FINISH);
		image.size = stream.total_out;
	}
	errno = ENOEXEC;
	return result == LZMA_STREAM_END && elf_file_from_memory(file, image.data, image.size);
}

bool elf_file_from_zstd(struct elf_file *file, const struct buffer *packed)
{
	AUTO(buffer_free) struct buffer image = { 0 };
	ZSTD_DCtx *stream = ZSTD_createDCtx();
	if (!stream)
		out_of_memory();
	ZSTD_inBuffer in = { packed->data, packed->size, 0 };
	size_t pending = 1;
	while (pending && !ZSTD_isError(pending) && image.size < SECTION_MAX) {
		ZSTD_outBuffer out = { buffer_reserve(&image, WINDOW_SIZE), WINDOW_SIZE, 0 };
		pending = ZSTD_decompressStream(stream, &out, &in);
		image.size += out.pos;
		if (in.pos == in.size && out.pos < out.size)
			break;
	}
	ZSTD_freeDCtx(stream);
	errno = ENOEXEC;
	return !pending && elf_file_from_memory(file, image.data, image.size);
}

void elf_file_close(struct elf_file *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close_descriptor_at(&file->fd);
	free(file->sections.items);
	free(file->segments.items);
	*file = (struct elf_file){ 0 };
}

const struct elf_section *elf_section_at(const struct elf_file *file, size_t index)
{
	if (index >= file->sections.count)
		return NULL;
	const GElf_Shdr *header = &file->sections.items[index].header;
	uint64_t file_size = file->status.st_size;
	bool is_present = header->sh_type != SHT_NOBITS && header->sh_offset <= file_size &&
			  header->sh_size <= file_size - header->sh_offset;
	return is_present ? &file->sections.items[index] : NULL;
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->sections.count; i++)
		if (strcmp(file->sections.items[i].name, name) == 0)
			return elf_section_at(file, i);
	return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 0; i < file->sections.count; i++)
		if (file->sections.items[i].header.sh_type == type)
			return elf_section_at(file, i);
	return NULL;
}

bool elf_section_is_plt(const struct elf_section *section)
{
	return strcmp(section->name, ".plt") == 0 || strncmp(section->name, ".plt.", 5) == 0 ||
	       strcmp(section->name, ".iplt") == 0;
}

bool elf_section_read(const struct elf_file *file, const struct elf_section *section,
		      struct buffer *out)
{
	return section && section->header.sh_size <= SECTION_MAX &&
	       read_part(file->fd, section->header.sh_offset, section->header.sh_size, out);
}

struct file_window window_over(const struct elf_file *file, const struct elf_section *section)
{
	if (!section)
		return (struct file_window){ 0 };
	return (struct file_window){ file->fd, section->header.sh_offset, section->header.sh_size };
}

const void *window_refill(struct file_window *window, uint64_t at, size_t size)
{
	if (at > window->size || size > window->size - at)
		return NULL;
	/* Read ahead only for a reader that goes in order. */
	bool is_in_order = at - window->at <= window->bytes.size + WINDOW_SIZE / 8;
	size_t wanted = MIN(MAX(size, is_in_order ? WINDOW_SIZE : 0), window->size - at);
	window->at = at;
	return read_part(window->fd, window->offset + at, wanted, &window->bytes)
		       ? window->bytes.data
		       : NULL;
}

void window_expect(struct file_window *window, size_t reads)
{
	if (window->size <= MIN(reads * BYTES_WORTH_A_READ, SECTION_MAX))
		window_refill(window, 0, window->size);
}

void window_free(struct file_window *window)
{
	buffer_free(&window->bytes);
}

bool elf_read_symbol(const struct elf_file *file, struct file_window *table, size_t index,
		     GElf_Sym *out)
{
	size_t size = elf_file_is_64_bit(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	const void *bytes = window_read(table, index * size, size);
	if (bytes && elf_file_is_64_bit(file)) {
		memcpy(out, bytes, sizeof(*out));
	} else if (bytes) {
		Elf32_Sym narrow;
		memcpy(&narrow, bytes, sizeof(narrow));
		*out = (GElf_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
				   narrow.st_shndx, narrow.st_value, narrow.st_size };
	}
	return bytes;
}

bool elf_read_relocation(struct file_window *table, uint64_t index, Elf64_Rela *out)
{
	const void *bytes = window_read(table, index * sizeof(*out), sizeof(*out));
	if (bytes)
		memcpy(out, bytes, sizeof(*out));
	return bytes;
}

void elf_read_string(struct file_window *strings, uint64_t at, struct buffer *out)
{
	/* Few names are long, and each may take a read of its own. */
	for (size_t most = 256; at < strings->size; most *= 16) {
		size_t size = MIN(strings->size - at, most);
		const char *text = window_read(strings, at, size);
		size_t length = text ? strnlen(text, size) : 0;
		if (length < most || most == STRING_MAX) {
			buffer_add(out, text, length);
			return;
		}
	}
}
