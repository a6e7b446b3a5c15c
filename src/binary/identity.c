#include "binary/identity.h"

#include <fcntl.h>
#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "binary/keep.h"

enum {
	CHUNK = 64 << 10
};

#define HASHED_SIZE_MAX ((uint64_t)16 << 30)

struct id_text build_id_text(const struct build_id *id)
{
	struct id_text out = { 0 };
	for (size_t i = 0; i < MIN(id->size, BUILD_ID_MAX); i++) {
		out.text[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
		out.text[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
	}
	return out;
}

char *build_id_path(const char *folder, const struct build_id *id, const char *suffix)
{
	struct id_text hex = build_id_text(id);
	return xasprintf("%s/.build-id/%.2s/%s%s", folder, hex.text, hex.text + 2, suffix);
}

struct id_text hash_text(const struct buffer *bytes)
{
	uint64_t hash = XXH3_64bits(bytes->data, bytes->size);
	struct build_id id = { .size = sizeof(hash) };
	memcpy(id.bytes, &hash, sizeof(hash));
	return build_id_text(&id);
}

static bool digest_file(const struct elf_file *file, void (*add)(void *, const void *, size_t),
			void *state)
{
	AUTO(window_free)
	struct file_window whole = { .fd = file->fd, .size = file->status.st_size };
	if (whole.size > HASHED_SIZE_MAX)
		return false;
	for (uint64_t at = 0; at < whole.size; at += CHUNK) {
		size_t size = MIN(whole.size - at, CHUNK);
		const void *bytes = window_read(&whole, at, size);
		if (!bytes)
			return false;
		add(state, bytes, size);
	}
	return true;
}

static void add_to_hash(void *state, const void *bytes, size_t size)
{
	XXH3_128bits_update(state, bytes, size);
}

static void add_to_crc(void *state, const void *bytes, size_t size)
{
	uint32_t *crc = state;
	*crc = lzma_crc32(bytes, size, *crc);
}

static bool hash_content(const struct elf_file *file, struct build_id *out)
{
	XXH3_state_t state = { 0 };
	XXH3_128bits_reset(&state);
	if (!digest_file(file, add_to_hash, &state))
		return false;
	XXH128_canonical_t hash;
	XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
	*out = (struct build_id){ .size = sizeof(hash), .is_content_hash = true };
	memcpy(out->bytes, &hash, sizeof(hash));
	return true;
}

bool elf_file_has_id(const struct elf_file *file, const struct build_id *id)
{
	struct build_id actual = file->id;
	if (id->is_content_hash && !hash_content(file, &actual))
		return false;
	return actual.size && build_id_equal(&actual, id);
}

bool elf_file_has_crc(const struct elf_file *file, uint32_t crc)
{
	uint32_t actual = 0;
	return digest_file(file, add_to_crc, &actual) && actual == crc;
}

bool identify_file(int fd, struct build_id *out)
{
	AUTO(elf_file_close) struct elf_file file = { 0 };
	if (!elf_file_adopt(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0)))
		return false;
	*out = file.id;
	return out->size || hash_content(&file, out);
}

static bool identify_by_notes(const char *path, struct build_id *out)
{
	AUTO(buffer_free) struct buffer notes = { 0 };
	return file_read(path, CHUNK, &notes) && build_id_from_notes(&notes, 4, out);
}

bool identify_running_kernel(struct build_id *out)
{
	return identify_by_notes("/sys/kernel/notes", out);
}

bool identify_loaded_module(const char *name, struct build_id *out)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);
	return !strchr(name, '/') && identify_by_notes(path, out);
}

bool open_running_vdso(struct elf_file *out)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	/* The image ends with its section headers. */
	return header && elf_file_from_memory(out, header,
					      header->e_shoff + (size_t)header->e_shnum *
									header->e_shentsize);
}

bool identify_running_vdso(struct build_id *out)
{
	AUTO(elf_file_close) struct elf_file vdso = { 0 };
	return open_running_vdso(&vdso) && identify_file(vdso.fd, out);
}
