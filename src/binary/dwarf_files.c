/* Finds the files that hold a binary's DWARF, and checks each against the build. */
#include <dwarf.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/code_image.h"
#include "binary/debug_file.h"
#include "binary/dwarf_index.h"
#include "binary/identity.h"

enum {
	WARNINGS_MAX = 3
};

void dwarf_index_warn(struct dwarf_index *index, const char *format, ...)
{
	if (index->has_warned)
		return;
	index->has_warned = true;
	struct binary_set *set = index->binary->set;
	unsigned earlier = atomic_fetch_add(&set->dwarf_warning_count, 1);
	if (earlier == WARNINGS_MAX)
		warnings_add(set->options.warnings,
			     "more binaries have debug information that cannot be read");
	if (earlier >= WARNINGS_MAX)
		return;
	AUTO(buffer_free) struct buffer message = { 0 };
	const char *path = index->binary->ref.path;
	buffer_add_text(&message, "cannot read all the debug information of ");
	text_add_printable(&message, path, strlen(path));
	buffer_add_text(&message, ": ");
	BUFFER_FORMAT_ARGUMENTS(&message, format);
	warnings_add(set->options.warnings, "%s", buffer_string(&message));
}

static void warn_of_missing(struct dwarf_index *index, const char *path, const char *next_step)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	text_add_printable(&name, path, strlen(path));
	dwarf_index_warn(
		index, "%s is missing or of another build, so inlined functions are not shown\n%s",
		buffer_string(&name), next_step);
}

static bool open_with_id(const char *folder, const char *name, const struct build_id *id,
			 struct elf_file *out)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	if (elf_file_open(out, path) && elf_file_has_id(out, id))
		return true;
	elf_file_close(out);
	return false;
}

static bool open_beside(const char *path, const char *name, const struct build_id *id,
			struct elf_file *out)
{
	AUTO_FREE char *real = realpath(path, NULL);
	if (!real)
		return false;
	*strrchr(real, '/') = '\0';
	return open_with_id(real, name, id, out);
}

static bool open_shared_file(const struct binary *binary, const struct elf_file *file,
			     const char *name, const struct build_id *id, struct elf_file *out)
{
	const char *root = binary->set->options.symfs ?: "";
	AUTO_FREE char *by_id = build_id_path("usr/lib/debug", id, ".debug");
	if (open_with_id(root, by_id, id, out) || open_with_id("", by_id, id, out))
		return true;
	if (name[0] == '/')
		return open_with_id(root, name, id, out) || open_with_id("", name, id, out);
	AUTO_FREE char *own_path = xasprintf("/proc/self/fd/%d", file->fd);
	return open_beside(own_path, name, id, out) || open_beside(binary->ref.path, name, id, out);
}

/* libdw would follow the link itself, but would not check what it found. */
static void attach_shared(struct dwarf_index *index, const struct elf_file *file)
{
	AUTO(buffer_free) struct buffer link = { 0 };
	if (elf_section_named(file, ".debug_sup")) {
		index->lacks_shared = true;
		dwarf_index_warn(
			index,
			"takt does not follow .debug_sup, so inlined functions are not shown\n"
			"Run dwz without --dwarf-5.");
	}
	if (!elf_section_read(file, elf_section_named(file, ".gnu_debugaltlink"), &link))
		return;
	struct cursor in = cursor_over(link.data, link.size);
	const char *name = cursor_string(&in);
	struct build_id id = { .size = MIN(cursor_left(&in), BUILD_ID_MAX) };
	memcpy(id.bytes, in.at, id.size);
	AUTO(elf_file_close) struct elf_file shared = { 0 };
	index->lacks_shared = !id.size ||
			      !open_shared_file(index->binary, file, name, &id, &shared) ||
			      dwarf_image_open(&index->shared, &shared);
	if (index->lacks_shared)
		warn_of_missing(index, name, "Install the debug package that has it.");
	else
		dwarf_setalt(index->image.dwarf, index->shared.dwarf);
}

static uint64_t lowest_code_address(const struct elf_file *file)
{
	uint64_t lowest = UINT64_MAX;
	VEC_FOR_EACH(section, &file->sections)
		if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_addr)
			lowest = MIN(lowest, section->header.sh_addr);
	return lowest;
}

static bool open_file_with_dwarf(struct dwarf_index *index, struct elf_file *out)
{
	struct binary *binary = index->binary;
	struct code_image kernel = { 0 };
	if (binary->ref.kind == BINARY_KERNEL &&
	    open_vmlinux(binary, elf_file_has_dwarf, &kernel)) {
		*out = kernel.file;
		index->bias = kernel.shift;
		return true;
	}
	const char *why;
	if ((binary->ref.kind != BINARY_FILE && binary->ref.kind != BINARY_VDSO) ||
	    binary_open_image(binary, out, &why) != BINARY_READ)
		return false;
	if (elf_file_has_dwarf(out))
		return true;
	AUTO(elf_file_close) struct elf_file image = *out;
	*out = (struct elf_file){ 0 };
	return binary_open_debug_file(binary, &image, out) && elf_file_has_dwarf(out);
}

void dwarf_index_open(struct dwarf_index *index)
{
	AUTO(elf_file_close) struct elf_file file = { 0 };
	if (!open_file_with_dwarf(index, &file))
		return;
	index->code_start = lowest_code_address(&file);
	const char *why = dwarf_image_open(&index->image, &file);
	if (why)
		dwarf_index_warn(index, "%s\nBuild or install it again.", why);
	else
		attach_shared(index, &file);
}

Dwarf_Die dwarf_unit_root(struct dwarf_index *index, struct dwarf_unit *unit)
{
	const char *name = die_string(&unit->die, DW_AT_dwo_name)
				   ?: die_string(&unit->die, DW_AT_GNU_dwo_name);
	if (!name)
		return unit->die;
	const char *folder = name[0] == '/' ? NULL : die_string(&unit->die, DW_AT_comp_dir);
	AUTO_FREE char *path = folder ? xasprintf("%s/%s", folder, name) : xstrdup(name);
	/* libdw checks the unit's id, but would wait for ever on a FIFO. */
	struct stat status;
	Dwarf_Die split = { 0 };
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
	    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
	    split.addr) {
		/* No tool gives these a dwz file. libdw would open whatever one of them named. */
		dwarf_setalt(dwarf_cu_getdwarf(split.cu), index->image.dwarf);
		return split;
	}
	AUTO_FREE char *package = xasprintf("%s.dwp", index->binary->ref.path);
	warn_of_missing(index, path,
			access(package, F_OK) == 0 ? "takt does not read .dwp files. Keep the .dwo "
						     "files where they were built."
						   : "Keep the .dwo files where they were built, "
						     "and do not compress them with zstd.");
	return unit->die;
}
