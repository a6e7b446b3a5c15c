#include "binary/debug_file.h"

#include "base/cursor.h"
#include "binary/cache.h"
#include "binary/identity.h"

/* Closes the file unless it is `wanted`. */
static bool keep_if(struct elf_file *file, bool wanted)
{
	if (!wanted)
		elf_file_close(file);
	return wanted;
}

static bool has_symbols(const struct elf_file *file)
{
	return elf_section_of_type(file, SHT_SYMTAB);
}

static bool open_in_build_id_tree(const char *folder, const struct build_id *id, const char *suffix,
				  struct elf_file *out)
{
	/* Old recordings pad a shorter id with zeros. */
	struct build_id tried = *id;
	while (!id->is_content_hash && tried.size) {
		AUTO_FREE char *path = build_id_path(folder, &tried, suffix);
		if (elf_file_open(out, path) && keep_if(out, elf_file_has_id(out, id)))
			return true;
		if (tried.size <= 8 || load_u32(tried.bytes + tried.size - 4))
			break;
		tried.size -= 4;
	}
	return false;
}

static bool open_in_perf_cache(const struct build_id *id, const char *suffix, struct elf_file *out)
{
	AUTO_FREE char *folder = xasprintf("%s/.debug", getenv("HOME") ?: "");
	return open_in_build_id_tree(folder, id, suffix, out);
}

bool open_kept_binary(const struct build_id *id, struct elf_file *out)
{
	AUTO_FREE char *name = cache_binary_name(id);
	if (elf_file_adopt(out, cache_open(name)) && keep_if(out, elf_file_has_id(out, id)))
		return true;
	return open_in_perf_cache(id, "/elf", out) || open_in_perf_cache(id, "/vdso", out) ||
	       open_in_perf_cache(id, "", out);
}

bool open_debug_file_by_id(const char *root, const struct build_id *id, struct elf_file *out)
{
	AUTO_FREE char *folder = xasprintf("%s/usr/lib/debug", root);
	return open_in_build_id_tree(folder, id, ".debug", out) && keep_if(out, has_symbols(out));
}

static bool open_linked(const char *root, const char *path, const struct elf_file *binary,
			struct elf_file *out)
{
	AUTO(buffer_free) struct buffer link = { 0 };
	const char *slash = strrchr(path, '/');
	if (!slash || !elf_section_read(binary, elf_section_named(binary, ".gnu_debuglink"), &link))
		return false;
	struct cursor in = cursor_over(link.data, link.size);
	const char *name = cursor_string(&in);
	cursor_take(&in, -(strlen(name) + 1) % 4);
	uint32_t crc = cursor_u32(&in);

	static const char *const around[][2] = { { "", "" },
						 { "", "/.debug" },
						 { "/usr/lib/debug", "" } };
	for (size_t i = 0; i < COUNT_OF(around) && !in.overran; i++) {
		AUTO_FREE char *candidate =
			xasprintf("%s%s%.*s%s/%s", root, around[i][0], (int)(slash - path), path,
				  around[i][1], name);
		if (!elf_file_open(out, candidate) || !keep_if(out, has_symbols(out)))
			continue;
		if (keep_if(out, binary->id.size && out->id.size ? elf_file_has_id(out, &binary->id)
								 : elf_file_has_crc(out, crc)))
			return true;
	}
	return false;
}

bool open_installed_debug_file(const char *root, const char *path, const struct elf_file *binary,
			       struct elf_file *out)
{
	return open_debug_file_by_id(root, &binary->id, out) ||
	       open_linked(root, path, binary, out) ||
	       (*root && open_debug_file_by_id("", &binary->id, out));
}

bool open_kept_debug_file(const struct build_id *id, struct elf_file *out)
{
	if (!id->size)
		return false;
	AUTO_FREE char *name = cache_debug_name(id);
	/* One without a build id was checked against the debug link when it was kept. */
	if (elf_file_adopt(out, cache_open(name)) &&
	    keep_if(out, has_symbols(out) && (!out->id.size || elf_file_has_id(out, id))))
		return true;
	return (open_in_perf_cache(id, "/debug", out) && keep_if(out, has_symbols(out))) ||
	       (!id->is_content_hash && open_kept_binary(id, out) &&
		keep_if(out, has_symbols(out)));
}

bool open_embedded_debug_file(const struct elf_file *binary, struct elf_file *out)
{
	AUTO(buffer_free) struct buffer packed = { 0 };
	return elf_section_read(binary, elf_section_named(binary, ".gnu_debugdata"), &packed) &&
	       elf_file_from_xz(out, &packed);
}
