#include "binary/source_text.h"

#include "base/lines.h"
#include "binary/loading.h"

enum {
	MAX_SOURCE_SIZE = 64 << 20
};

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
	/* A kept copy's time is its last use, which leaves only the recording's whole second. */
	struct stat in_place;
	if (stat(binary->ref.path, &in_place) != 0 || in_place.st_ino != image.status.st_ino)
		if (source->st_mtime == written_at)
			return true;
	struct timespec built = image.status.st_mtim;
	return source->st_mtime != built.tv_sec ? source->st_mtime > built.tv_sec
						: source->st_mtim.tv_nsec > built.tv_nsec;
}

void source_text_read(struct source_text *out, struct binary *binary, const char *path)
{
	const char *root = binary->set->options.symfs;
	AUTO_FREE char *rooted = xasprintf("%s/%s", root ? root : "", path);
	struct stat status;
	if (root && stat(rooted, &status) == 0)
		path = rooted;
	if (stat(path, &status) != 0 || !status.st_size || is_newer_than_build(binary, &status) ||
	    !file_read(path, MAX_SOURCE_SIZE, &out->bytes))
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
