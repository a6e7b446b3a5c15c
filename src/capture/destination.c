#include "capture/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

static struct error *adopt_stream(struct destination *destination, int fd, const char *name)
{
	destination->fd = fd;
	destination->is_pipe = true;
	if (fd < 0)
		return error_errno("cannot write to %s", name);
	if (isatty(fd))
		return error_usage("a recording is binary, and would garble the terminal\n"
				   "Pipe it into a reader, or name a file with -o.");
	return NULL;
}

static struct error *open_stream(struct destination *destination, const struct stat *entry,
				 const char *name)
{
	const struct place *place = &destination->place;
	/* Only root can make a device, and a terminal belongs to whoever logged in. */
	if (S_ISFIFO(entry->st_mode) && place_is_planted(place, entry))
		return error_new("cannot write to %s: it is a pipe that belongs to another user\n"
				 "Name another file with -o.",
				 name);
	int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | (S_ISLNK(entry->st_mode) ? 0 : O_NOFOLLOW);
	return adopt_stream(destination, openat(place->folder, place->name, flags), name);
}

static bool create_temporary(struct destination *destination)
{
	uint32_t suffix;
	if (getrandom(&suffix, sizeof(suffix), GRND_NONBLOCK) < 0)
		suffix = getpid();
	AUTO_FREE char *temporary = xasprintf("%.200s.%08x", destination->place.name, suffix);
	destination->fd = openat(destination->place.folder, temporary,
				 O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (destination->fd >= 0)
		destination->temporary = xstrdup(temporary);
	return destination->fd >= 0;
}

struct error *destination_open(struct destination *destination, const char *name)
{
	if (strcmp(name, "-") == 0)
		return adopt_stream(destination, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), name);
	if (!name[0])
		return error_usage("the name of the output file is empty");
	struct place *place = &destination->place;
	struct error *error = place_find(place, name);
	if (error && !error->code)
		return error_context(error, "cannot write to %s", name);
	struct stat entry;
	if (!error && fstatat(place->folder, place->name, &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
	    !S_ISREG(entry.st_mode) && (!S_ISLNK(entry.st_mode) || place_is_in_proc(place)))
		return open_stream(destination, &entry, name);
	if (!error && create_temporary(destination))
		return NULL;
	if (error)
		errno = error->code;
	struct error *failure = error_errno("cannot create %s", name);
	error_free(error);
	return error_hint(failure, "Name a file in a folder that you can write to with -o.");
}

void destination_hide(struct destination *destination)
{
	int folder = destination->place.folder;
	AUTO_CLOSE int fd = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	destination->is_hidden = fd >= 0 && access(OWN_DESCRIPTORS, X_OK) == 0 &&
				 dup3(fd, destination->fd, O_CLOEXEC) >= 0 &&
				 unlinkat(folder, destination->temporary, 0) == 0;
}

static bool reveal(struct destination *destination)
{
	AUTO_FREE char *path = xasprintf(OWN_DESCRIPTORS "/%d", destination->fd);
	destination->is_hidden = linkat(AT_FDCWD, path, destination->place.folder,
					destination->temporary, AT_SYMLINK_FOLLOW) != 0;
	return !destination->is_hidden;
}

struct error *destination_commit(struct destination *destination)
{
	if (!destination->temporary)
		return NULL;
	int folder = destination->place.folder;
	const char *name = destination->place.name;
	if (destination->is_hidden && !reveal(destination))
		return error_errno("cannot create %s", name);
	AUTO_FREE char *old = xasprintf("%s.old", name);
	struct stat status;
	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_size > 0) {
		destination->displaced = openat(folder, old, O_PATH | O_CLOEXEC | O_NOFOLLOW);
		/* Another takt may have just moved it. */
		if (renameat(folder, name, folder, old) != 0 && errno != ENOENT)
			return error_errno("cannot rename %s to %s", name, old);
	}
	if (renameat(folder, destination->temporary, folder, name) != 0)
		return error_errno("cannot create %s", name);
	free(destination->temporary);
	destination->temporary = NULL;
	return NULL;
}

void destination_close(struct destination *destination)
{
	if (destination->temporary)
		unlinkat(destination->place.folder, destination->temporary, 0);
	close_descriptor_at(&destination->fd);
	close_descriptor_at(&destination->displaced);
	free(destination->temporary);
	place_release(&destination->place);
	*destination = DESTINATION_NONE;
}
