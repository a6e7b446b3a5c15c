#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
	LINKS_MAX = 40, /* as in the kernel */
	LOOK = O_PATH | O_CLOEXEC,
};

bool user_is_trusted(uid_t user)
{
	const char *sudo_user = getenv("SUDO_UID");
	return user == 0 || user == geteuid() ||
	       (sudo_user && user == strtoul(sudo_user, NULL, 10));
}

bool place_is_in_proc(const struct place *place)
{
	struct statfs system;
	return fstatfs(place->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

bool place_is_planted(const struct place *place, const struct stat *entry)
{
	struct stat folder;
	/* In a user namespace, the system's own files have the owner that "/" shows. */
	struct stat root;
	if (user_is_trusted(entry->st_uid) || place_is_in_proc(place) ||
	    (stat("/", &root) == 0 && root.st_uid == entry->st_uid))
		return false;
	return geteuid() == 0 || fstat(place->folder, &folder) != 0 || (folder.st_mode & S_IWOTH);
}

static void enter(struct place *place, int folder)
{
	close_descriptor_at(&place->folder);
	place->folder = folder;
}

static struct error *walk(struct place *place, const char *path, unsigned *links);

static struct error *follow(struct place *place, int link, const struct stat *status,
			    unsigned *links)
{
	if (place_is_planted(place, status))
		return error_new("%s is a link that belongs to another user\n"
				 "If you trust it, name the place that it leads to.",
				 place->name);
	/* The text of a link in /proc need not be a path, so the kernel follows those. */
	struct stat target;
	if (place_is_in_proc(place) && fstatat(place->folder, place->name, &target, 0) == 0 &&
	    !S_ISREG(target.st_mode))
		return NULL;
	AUTO_FREE char *text = xcalloc(1, PATH_MAX + 1);
	errno = ELOOP;
	if (++*links > LINKS_MAX || readlinkat(link, "", text, PATH_MAX) < 0)
		return error_errno("%s", place->name);
	return walk(place, text, links);
}

static struct error *step(struct place *place, const char *name, unsigned *links)
{
	if (place->name) {
		int folder =
			openat(place->folder, place->name,
			       LOOK | O_DIRECTORY | (place_is_in_proc(place) ? 0 : O_NOFOLLOW));
		if (folder < 0)
			return error_errno("%s", place->name);
		enter(place, folder);
	}
	free(place->name);
	place->name = xstrdup(name);
	AUTO_CLOSE int entry = openat(place->folder, name, LOOK | O_NOFOLLOW);
	struct stat status;
	if (entry < 0 || fstat(entry, &status) != 0 || !S_ISLNK(status.st_mode))
		return NULL;
	return follow(place, entry, &status, links);
}

static struct error *walk(struct place *place, const char *path, unsigned *links)
{
	if (path[0] == '/' || place->folder < 0)
		enter(place, open(path[0] == '/' ? "/" : ".", LOOK));
	if (place->folder < 0)
		return error_errno("%s", path);
	free(place->name);
	place->name = NULL;
	AUTO_FREE char *copy = xstrdup(path);
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, "/");
		TRY(step(place, name[0] ? name : ".", links));
	}
	return NULL;
}

struct error *place_find(struct place *place, const char *path)
{
	unsigned links = 0;
	return walk(place, path, &links);
}

void place_release(struct place *place)
{
	close_descriptor_at(&place->folder);
	free(place->name);
	place->name = NULL;
}
