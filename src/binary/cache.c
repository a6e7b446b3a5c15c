#include "binary/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/path.h"
#include "binary/identity.h"
#include "binary/keep.h"

#define PARTIAL_PREFIX "partial-"
#define NOT_PRIVATE "cannot use it as a private folder"

enum {
	DEFAULT_CAP_MB = 2048,
	ABANDONED_AFTER_SECONDS = 3600,
};

static char *entry_name(const char *kind, const struct build_id *id)
{
	struct build_id padded = *id;
	padded.size = BUILD_ID_MAX;
	return xasprintf("%s-%s%s", kind, id->is_content_hash ? "content-" : "",
			 build_id_text(&padded).text);
}

char *cache_binary_name(const struct build_id *id)
{
	return entry_name("binary", id);
}

char *cache_debug_name(const struct build_id *id)
{
	return entry_name("debug", id);
}

static uint64_t cap_in_bytes(void)
{
	const char *text = getenv("TAKT_CACHE_MB");
	uint64_t megabytes = 0;
	struct error *error = parse_number(text ?: "", 0, UINT32_MAX, &megabytes);
	if (error)
		megabytes = DEFAULT_CAP_MB;
	error_free(error);
	return megabytes << 20;
}

static char *folder_path(void)
{
	const char *base = getenv("XDG_CACHE_HOME");
	if (base && base[0] == '/')
		return xasprintf("%s/takt", base);
	/* Under sudo $HOME may be the caller's, where root's folder would lock the caller out. */
	const char *home = getenv("HOME");
	struct stat status;
	struct passwd entry;
	struct passwd *user = NULL;
	char strings[4096];
	if (!home || stat(home, &status) != 0 || status.st_uid != geteuid())
		getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &user);
	return xasprintf("%s/.cache/takt", user ? user->pw_dir : home ?: "");
}

static bool is_ours(int fd)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return false;
	errno = EPERM;
	return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* Old entries are deleted, so a planted link must not make another folder pass for the cache. */
static int reach_folder(const char *path, bool makes)
{
	AUTO(place_release) struct place place = PLACE_NONE;
	struct error *error = place_find(&place, path);
	if (error) {
		int code = error->code ?: EPERM;
		error_free(error);
		errno = code;
		return -1;
	}
	if (makes)
		mkdirat(place.folder, place.name, 0700);
	return openat(place.folder, place.name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
}

static int open_folder(void)
{
	AUTO_FREE char *path = folder_path();
	int fd = reach_folder(path, false);
	if (!is_ours(fd))
		close_descriptor_at(&fd);
	return fd;
}

static DIR *list_folder(void)
{
	int fd = open_folder();
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		close_descriptor_at(&fd);
	return listing;
}

static void make_folder(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		int parent = reach_folder(path, true);
		close_descriptor_at(&parent);
		*slash = '/';
	}
	struct stat status;
	AUTO_CLOSE int fd = reach_folder(path, true);
	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
	    (status.st_mode & 077))
		fchmod(fd, 0700);
}

static bool is_entry(int folder, const char *name, struct stat *status)
{
	return !strchr(name, '/') && fstatat(folder, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status->st_mode);
}

/* Most of what is asked for is absent, and one call tells that sooner than the careful way. */
static bool may_hold(const char *name)
{
	AUTO_FREE char *folder = folder_path();
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0 || errno != ENOENT;
}

int cache_open(const char *name)
{
	if (!may_hold(name))
		return -1;
	AUTO_CLOSE int folder = open_folder();
	struct stat status;
	if (folder < 0 || !is_entry(folder, name, &status))
		return -1;
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (is_ours(fd))
		futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_NOW },
						  { .tv_nsec = UTIME_OMIT } });
	else
		close_descriptor_at(&fd);
	return fd;
}

int cache_open_any(const char *prefix)
{
	DIR *listing = list_folder();
	int fd = -1;
	if (!listing)
		return -1;
	for (const struct dirent *entry; fd < 0 && (entry = readdir(listing));)
		if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
			fd = cache_open(entry->d_name);
	closedir(listing);
	return fd;
}

static struct error *store_in(int folder, const char *name, uint64_t size, cache_writer *fill,
			      const void *context)
{
	/* The recording may be on the same disk, and matters more than a copy. */
	struct statvfs disk;
	if (fstatvfs(folder, &disk) == 0 && disk.f_blocks &&
	    size > disk.f_bavail * disk.f_frsize / 2)
		return error_new("the disk is nearly full");
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	AUTO_FREE char *partial = xasprintf(PARTIAL_PREFIX "%d-%ld", gettid(), now.tv_nsec);
	AUTO_CLOSE int fd = openat(folder, partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_errno("cannot create a file");
	struct error *error = fill(fd, context);
	if (!error && renameat(folder, partial, folder, name) != 0)
		error = error_errno("cannot name the copy");
	if (error)
		unlinkat(folder, partial, 0);
	return error;
}

static struct error *blame_folder(struct error *error, const char *path)
{
	return error_hint(error_context(error, "%s", path),
			  "To keep copies elsewhere, set XDG_CACHE_HOME to a folder of your own.");
}

struct error *cache_store(const char *name, uint64_t size, cache_writer *fill, const void *context)
{
	if (size > cap_in_bytes())
		return error_hint(error_new("it is larger than the whole cache"),
				  "To make room, raise TAKT_CACHE_MB.");
	AUTO_FREE char *path = folder_path();
	make_folder(path);
	AUTO_CLOSE int folder = open_folder();
	struct error *error =
		folder < 0 ? error_errno(NOT_PRIVATE) : store_in(folder, name, size, fill, context);
	return blame_folder(error, path);
}

struct error *cache_check(char **path)
{
	*path = folder_path();
	AUTO_FREE char *nearest = xstrdup(*path);
	struct stat status;
	bool exists = stat(nearest, &status) == 0;
	/* A missing folder would be made inside the nearest one that exists. */
	for (char *slash;
	     access(nearest, F_OK) != 0 && errno == ENOENT && (slash = strrchr(nearest, '/'));)
		*slash = '\0';
	AUTO_FREE char *inside = xasprintf("%s/.", nearest);
	errno = EPERM;
	if ((exists && status.st_uid != geteuid()) || access(inside, W_OK | X_OK) != 0)
		return blame_folder(error_errno(NOT_PRIVATE), *path);
	return NULL;
}

struct entry {
	char *name;
	struct timespec used;
	uint64_t size;
};

static int compare_last_use(const void *left, const void *right)
{
	const struct timespec *a = &((const struct entry *)left)->used;
	const struct timespec *b = &((const struct entry *)right)->used;
	return COMPARE(a->tv_sec, b->tv_sec) ?: COMPARE(a->tv_nsec, b->tv_nsec);
}

void keep_within_cap(void)
{
	DIR *listing = list_folder();
	if (!listing)
		return;
	VEC(struct entry) entries = { 0 };
	uint64_t total = 0;
	for (const struct dirent *found; (found = readdir(listing));) {
		const char *name = found->d_name;
		struct stat status;
		if (!is_entry(dirfd(listing), name, &status))
			continue;
		if (strncmp(name, PARTIAL_PREFIX, strlen(PARTIAL_PREFIX)) != 0) {
			VEC_PUSH(&entries,
				 (struct entry){ xstrdup(name), status.st_atim, status.st_size });
			total += status.st_size;
		} else if (status.st_atime < time(NULL) - ABANDONED_AFTER_SECONDS) {
			unlinkat(dirfd(listing), name, 0);
		}
	}
	VEC_SORT(&entries, compare_last_use);
	uint64_t cap = cap_in_bytes();
	VEC_FOR_EACH(entry, &entries) {
		if (total > cap) {
			unlinkat(dirfd(listing), entry->name, 0);
			total -= entry->size;
		}
		free(entry->name);
	}
	VEC_FREE(&entries);
	closedir(listing);
}
