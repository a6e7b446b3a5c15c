/* Finds the ELF file that a recording mapped, and reads its functions. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "binary/debug_file.h"
#include "binary/dwarf_image.h"
#include "binary/elf_functions.h"
#include "binary/identity.h"
#include "binary/loading.h"

#define DELETED " (deleted)"

static bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static char *undeleted_path(const struct binary *binary)
{
	const char *path = binary->ref.path;
	return xstrndup(path, strlen(path) - (ends_with(path, DELETED) ? strlen(DELETED) : 0));
}

static bool runs_on(const struct elf_file *file, const char *arch)
{
	unsigned machine = file->header.e_machine;
	if (arch && (strncmp(arch, "x86", 3) == 0 || (arch[0] == 'i' && ends_with(arch, "86"))))
		return machine == EM_X86_64 || machine == EM_386;
	if (arch && (strncmp(arch, "arm", 3) == 0 || strncmp(arch, "aarch64", 7) == 0))
		return machine == EM_AARCH64 || machine == EM_ARM;
	return true;
}

/*
 * A new link, owner or mode moves the ctime, and so does `cp -p` over the file, which leaves no
 * other trace. Only package managers, which never write in place, are known not to do that.
 */
static time_t last_possible_write(const char *path, const struct stat *status)
{
	bool is_packaged = (strncmp(path, "/usr/", 5) == 0 || strncmp(path, "/lib", 4) == 0) &&
			   strncmp(path, "/usr/local/", 11) != 0 && status->st_uid == 0;
	return is_packaged ? status->st_mtime : status->st_ctime;
}

/* Unlike the mtime, this cannot be set back. 0 if the file system does not keep it. */
static time_t time_of_birth(const struct elf_file *file)
{
	struct statx status;
	bool is_known = statx(file->fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
			(status.stx_mask & STATX_BTIME);
	return is_known ? status.stx_btime.tv_sec : 0;
}

static const char *doubt_by_dates(const struct binary *binary, const struct elf_file *file)
{
	int64_t written_at = binary->set->options.written_at;
	if (!written_at || file->status.st_ctime <= written_at)
		return NULL;
	time_t birth = time_of_birth(file);
	if (birth > written_at)
		return "the file was replaced after the recording";
	if (birth && last_possible_write(binary->ref.path, &file->status) <= written_at)
		return NULL;
	return "the file was written or touched after the recording, which has no build id for it\n"
	       "If it is still the same build, say so with: --symfs /";
}

/* An inode's high bits are not compared: on overlayfs stat() and the recording differ in them. */
static const char *doubt_by_evidence(const struct binary *binary, const struct elf_file *file)
{
	const struct binary_options *options = &binary->set->options;
	const struct binary_ref *ref = &binary->ref;
	if (!runs_on(file, options->arch))
		return "the file here is for another kind of CPU";
	if (options->symfs)
		return NULL;
	const char *why = doubt_by_dates(binary, file);
	if (why)
		return why;
	long generation = 0;
	bool has_generation =
		ref->inode_generation && ioctl(file->fd, FS_IOC_GETVERSION, &generation) == 0;
	if (!has_generation && !recorded_on_this_host(options))
		return "it was recorded on another machine, without a build id";
	if ((ref->inode ? (uint32_t)ref->inode != (uint32_t)file->status.st_ino
			: ends_with(ref->path, DELETED)) ||
	    (!has_generation && recorded_since_boot(options) &&
	     !may_be_on_device(file->fd, ref->major, ref->minor)) ||
	    (has_generation && (uint32_t)generation != (uint32_t)ref->inode_generation))
		return "the file here is not the one that was recorded";
	return NULL;
}

static const char *doubt(const struct binary *binary, const struct elf_file *file)
{
	const struct binary_ref *ref = &binary->ref;
	if (ref->id.size)
		return elf_file_has_id(file, &ref->id) ? NULL : "the one here is a different build";
	if (ref->kind != BINARY_VDSO)
		return doubt_by_evidence(binary, file);
	if (ref->is_32_bit == elf_file_is_64_bit(file) ||
	    !recorded_on_this_kernel(&binary->set->options))
		return "the recording has no build id for it, and it is not the one here";
	return NULL;
}

static bool open_at_path(const char *path, struct elf_file *out)
{
	bool is_xz = ends_with(path, ".ko.xz");
	if (!is_xz && !ends_with(path, ".ko.zst"))
		return elf_file_open(out, path);
	AUTO(buffer_free) struct buffer packed = { 0 };
	return !file_is_empty(path) && file_read(path, 256 << 20, &packed) &&
	       (is_xz ? elf_file_from_xz(out, &packed) : elf_file_from_zstd(out, &packed));
}

static bool open_in_place(const struct binary *binary, struct elf_file *out)
{
	if (binary->ref.kind == BINARY_VDSO)
		return open_running_vdso(out);
	const char *root = binary->set->options.symfs;
	AUTO_FREE char *path = undeleted_path(binary);
	if (!root) {
		errno = ENOENT;
		return path[0] == '/' && open_at_path(path, out);
	}
	AUTO_FREE char *rooted = xasprintf("%s/%s", root, path);
	return open_at_path(rooted, out);
}

static const char *explain_errno(void)
{
	if (errno == EACCES)
		return "this user may not read it\nRun takt as a user who may.";
	if (errno == ENOEXEC)
		return "it is not an ELF file that takt can read";
	return errno == EINVAL ? "it is not a regular file" : strerror(errno);
}

bool binary_process_lives(const struct binary *binary, struct process_facts *out)
{
	const struct binary_options *options = &binary->set->options;
	return binary->ref.pid && recorded_on_this_host(options) &&
	       process_read_facts(binary->ref.pid, out) &&
	       (!options->written_at || out->started_ns / 1000000000 <= options->written_at);
}

/* The way into the container that mapped the file, while it runs, or NULL. */
static char *own_root(const struct binary *binary)
{
	struct process_facts facts;
	bool has_root = binary->ref.kind == BINARY_FILE && process_has_own_files(binary->ref.pid) &&
			binary_process_lives(binary, &facts);
	return has_root ? xasprintf("/proc/%u/root", binary->ref.pid) : NULL;
}

static bool open_in_own_root(const struct binary *binary, struct elf_file *out)
{
	AUTO_FREE char *root = own_root(binary);
	if (!root || binary->set->options.symfs)
		return false;
	AUTO_FREE char *path = xasprintf("%s/%s", root, binary->ref.path);
	if (elf_file_open(out, path) && !doubt(binary, out))
		return true;
	elf_file_close(out);
	return false;
}

static bool open_from_source(const struct binary *binary, struct elf_file *out)
{
	const struct file_source *source = &binary->set->options.files;
	if (!source->open || !elf_file_adopt(out, source->open(source->context, &binary->ref)))
		return false;
	if (!binary->ref.id.size || elf_file_has_id(out, &binary->ref.id))
		return true;
	elf_file_close(out);
	return false;
}

enum binary_state binary_open_image(struct binary *binary, struct elf_file *out, const char **why)
{
	enum binary_state state = BINARY_MISSING;
	if (open_from_source(binary, out) || open_in_own_root(binary, out))
		return BINARY_READ;
	if (open_in_place(binary, out)) {
		*why = doubt(binary, out);
		if (!*why)
			return BINARY_READ;
		state = BINARY_MISMATCHED;
		elf_file_close(out);
	} else {
		*why = explain_errno();
	}
	const struct build_id *id = &binary->ref.id;
	bool is_found = id->size && (open_kept_binary(id, out) ||
				     (binary->ref.kind == BINARY_FILE &&
				      download_file(binary->set, id, DOWNLOAD_BINARY, out)));
	return is_found ? BINARY_READ : state;
}

bool binary_open_debug_file(const struct binary *binary, const struct elf_file *image,
			    struct elf_file *out)
{
	AUTO_FREE char *path = undeleted_path(binary);
	AUTO_FREE char *root = own_root(binary);
	bool is_here =
		open_installed_debug_file(binary->set->options.symfs ?: "", path, image, out) ||
		(root && open_installed_debug_file(root, path, image, out)) ||
		open_kept_debug_file(binary->ref.id.size ? &binary->ref.id : &image->id, out);
	struct elf_file fetched = { 0 };
	if ((is_here && elf_file_has_dwarf(out)) ||
	    !download_file(binary->set, &image->id, DOWNLOAD_DEBUG_FILE, &fetched))
		return is_here;
	if (is_here)
		elf_file_close(out);
	*out = fetched;
	return true;
}

/* `strip` can leave a table of only the global symbols, or of a chosen few. */
static bool lists_local_functions(const struct symbol_table *table)
{
	VEC_FOR_EACH(symbol, &table->symbols)
		if (symbol->rank == RANK_LOCAL)
			return true;
	return false;
}

void binary_read_symbols(struct binary *binary, const struct elf_file *image)
{
	struct symbol_table *table = &binary->own.table;
	atomic_int *spare = &binary->set->spare_descriptors;
	AUTO(elf_file_close) struct elf_file debug = { 0 };
	bool has_table = elf_add_symbols(image, SHT_SYMTAB, spare, table);
	if (!lists_local_functions(table) && binary_open_debug_file(binary, image, &debug))
		elf_add_symbols(&debug, SHT_SYMTAB, spare, table);
	/* A program written in assembly alone may well have no local functions. */
	bool is_assembly = has_table && !elf_section_of_type(image, SHT_DYNSYM) &&
			   !elf_section_named(image, ".eh_frame");
	binary->is_stripped = !lists_local_functions(table) && !is_assembly;
	if (binary->is_stripped) {
		elf_add_symbols(image, SHT_DYNSYM, spare, table);
		elf_file_close(&debug);
		if (open_embedded_debug_file(image, &debug))
			elf_add_symbols(&debug, SHT_SYMTAB, NULL, table);
	}
	symbol_table_finish(table);
}

/* `executable` is PF_X or 0. */
static void add_segments(struct binary *binary, const struct elf_file *image, unsigned executable)
{
	VEC_FOR_EACH(segment, &image->segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) == executable &&
		    binary->segments.count < 256)
			VEC_PUSH(&binary->segments,
				 (struct segment){ segment->p_offset, segment->p_filesz,
						   segment->p_vaddr });
}

static void locate_plt(struct binary *binary, const struct elf_file *image)
{
	VEC_FOR_EACH(section, &image->sections) {
		const GElf_Shdr *header = &section->header;
		if (!elf_section_is_plt(section))
			continue;
		binary->plt_start =
			binary->plt_end ? MIN(binary->plt_start, header->sh_addr) : header->sh_addr;
		binary->plt_end = MAX(binary->plt_end, header->sh_addr + header->sh_size);
	}
}

enum binary_state load_file(struct binary *binary)
{
	AUTO(elf_file_close) struct elf_file image = { 0 };
	const char *why;
	enum binary_state state = binary_open_image(binary, &image, &why);
	if (state != BINARY_READ && strchr(why, '\n')) /* it has its own next step */
		return binary_give_up(binary, state, "%s", why);
	if (state != BINARY_READ)
		return binary_give_up(binary, state, "%s\n%s", why,
				      binary->ref.kind == BINARY_VDSO
					      ? "Report on the machine that made the recording."
					      : "Record again, or give --symfs a folder that has "
						"the recorded build under this path.");
	add_segments(binary, &image, PF_X);
	if (!binary->segments.count)
		add_segments(binary, &image, 0);
	binary_read_symbols(binary, &image);
	locate_plt(binary, &image);
	/* So that the same build is found again, whatever happens to the path meanwhile. */
	if (!binary->ref.id.size)
		binary->ref.id = image.id;
	return BINARY_READ;
}

const struct symbol_table *load_late_table(struct binary *binary, struct late_table *late,
					   table_reader *reader)
{
	if (LIKELY(late->is_read))
		return &late->table;
	pthread_mutex_lock(&binary->lock);
	AUTO(elf_file_close) struct elf_file image = { 0 };
	const char *why;
	if (!late->is_read && binary_open_image(binary, &image, &why) == BINARY_READ) {
		reader(&image, binary->functions, &late->table);
		symbol_table_finish(&late->table);
	}
	late->is_read = true;
	pthread_mutex_unlock(&binary->lock);
	return &late->table;
}
