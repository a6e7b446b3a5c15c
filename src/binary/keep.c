#include "binary/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "binary/cache.h"
#include "binary/debug_file.h"
#include "binary/identity.h"
#include "binary/process.h"

struct original {
	const struct elf_file *file;
	const struct build_id *id; /* what the copy must turn out to be, or NULL */
};

static bool copy_bytes(int from, int to, off_t size)
{
	if (ioctl(to, FICLONE, from) == 0)
		return true;
	for (off_t at = 0; at < size;) {
		/* The first call refuses to cross file systems. */
		ssize_t copied = copy_file_range(from, &at, to, NULL, size - at, 0);
		if (copied <= 0)
			copied = TEMP_FAILURE_RETRY(sendfile(to, from, &at, size - at));
		if (copied <= 0)
			return copied == 0;
	}
	return true;
}

/* The date of the build says which source files are still the ones compiled. */
static void copy_date(int fd, const struct stat *original)
{
	futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_NOW }, original->st_mtim });
}

static struct error *write_copy(int fd, const void *context)
{
	const struct original *original = context;
	const struct stat *before = &original->file->status;
	struct stat after;
	if (!copy_bytes(original->file->fd, fd, before->st_size) ||
	    fstat(original->file->fd, &after) != 0)
		return error_errno("cannot write the copy");
	struct build_id id;
	if (after.st_size != before->st_size || after.st_mtim.tv_sec != before->st_mtim.tv_sec ||
	    after.st_mtim.tv_nsec != before->st_mtim.tv_nsec ||
	    (original->id && !(identify_file(fd, &id) && build_id_equal(&id, original->id))))
		return error_new("the file changed before it was copied");
	copy_date(fd, before);
	return NULL;
}

/* Stripping leaves the build id as it was, so of two files with one id the larger is kept. */
static struct error *keep_copy(const char *name, const struct elf_file *file,
			       const struct build_id *id)
{
	AUTO_CLOSE int kept = cache_open(name);
	struct stat status;
	if (kept >= 0 && fstat(kept, &status) == 0 && status.st_size >= file->status.st_size) {
		copy_date(kept, &file->status);
		return NULL;
	}
	return cache_store(name, file->status.st_size, write_copy, &(struct original){ file, id });
}

static struct error *keep_binary(const struct elf_file *file, const char *path,
				 const struct build_id *id)
{
	AUTO_FREE char *name = cache_binary_name(id);
	return error_context(keep_copy(name, file, id), "cannot keep a copy of %s", path);
}

int open_debug_file_in_process(uint32_t pid, int fd, const char *path)
{
	AUTO(elf_file_close) struct elf_file file = { 0 };
	AUTO(elf_file_close) struct elf_file debug = { 0 };
	AUTO_FREE char *root = xasprintf("/proc/%u/root", pid);
	bool is_found = process_has_own_files(pid) &&
			elf_file_adopt(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0)) &&
			open_installed_debug_file(root, path, &file, &debug);
	return is_found ? fcntl(debug.fd, F_DUPFD_CLOEXEC, 0) : -1;
}

struct error *keep_file(int fd, int debug_fd, const char *path, const struct build_id *id)
{
	AUTO(elf_file_close) struct elf_file file = { 0 };
	if (!elf_file_adopt(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0)))
		return error_errno("cannot keep a copy of %s", path);
	TRY(keep_binary(&file, path, id));

	AUTO_FREE char *name = cache_debug_name(id);
	AUTO_CLOSE int kept = cache_open(name);
	AUTO(elf_file_close) struct elf_file debug = { 0 };
	if (kept >= 0 ||
	    !(debug_fd >= 0 ? elf_file_adopt(&debug, fcntl(debug_fd, F_DUPFD_CLOEXEC, 0))
			    : open_installed_debug_file("", path, &file, &debug)))
		return NULL;
	return error_context(keep_copy(name, &debug, NULL), "cannot keep the debug file of %s",
			     path);
}

struct error *keep_running_vdso(void)
{
	AUTO(elf_file_close) struct elf_file vdso = { 0 };
	struct build_id id;
	if (!open_running_vdso(&vdso) || !identify_file(vdso.fd, &id))
		return NULL;
	return keep_binary(&vdso, "the vDSO", &id);
}
