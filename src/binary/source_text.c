#include "binary/source_text.h"

#include "base/lines.h"
#include "binary/loading.h"
#include "binary/source.h"

enum {
	MAX_SOURCE_SIZE = 64 << 20
};

/* libiberty has this, but installs no header for it. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

static bool has_md5(const struct buffer *bytes, const uint8_t *expected)
{
	uint32_t digest[SOURCE_MD5_SIZE / sizeof(uint32_t)];
	md5_buffer(bytes->data, bytes->size, digest);
	return memcmp(digest, expected, SOURCE_MD5_SIZE) == 0;
}

/* A file written after its binary was, or after the recording, may differ from what ran. */
static bool is_newer_than_build(struct binary *binary, const struct stat *source)
{
	int64_t written_at = binary->set->options.written_at;
	if (written_at && source->st_mtime > written_at)
		return true;
	AUTO(elf_file_close) struct elf_file image = { 0 };
	const char *why;
	if (binary->ref.kind != BINARY_FILE ||
	    binary_open_image(binary, &image, &why) != BINARY_READ)
		return false;
	struct timespec built = image.status.st_mtim;
	return source->st_mtime != built.tv_sec ? source->st_mtime > built.tv_sec
						: source->st_mtim.tv_nsec > built.tv_nsec;
}

void source_text_read(struct source_text *out, struct binary *binary, const char *path)
{
	struct source_stamp stamp = binary_source_stamp(binary, path);
	const char *root = binary->set->options.symfs;
	AUTO_FREE char *rooted = xasprintf("%s/%s", root ? root : "", path);
	struct stat status;
	if (root && stat(rooted, &status) == 0)
		path = rooted;
	if (stat(path, &status) != 0 || !status.st_size ||
	    (!stamp.has_md5 && is_newer_than_build(binary, &status)) ||
	    !file_read(path, MAX_SOURCE_SIZE, &out->bytes) ||
	    (stamp.has_md5 && !has_md5(&out->bytes, stamp.md5)))
		return;
	for (char *at = lines_start(buffer_string(&out->bytes)); *at;) {
		VEC_PUSH(&out->lines, at);
		char *end = at + strcspn(at, "\r\n");
		at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
	}
}

const char *source_text_line(const struct source_text *text, uint32_t line)
{
	return line && line <= text->lines.count ? text->lines.items[line - 1] : NULL;
}

void source_text_free(struct source_text *text)
{
	buffer_free(&text->bytes);
	VEC_FREE(&text->lines);
}
