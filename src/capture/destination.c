#include "capture/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

static struct error *open_stream(struct destination *destination, const char *name)
{
	bool is_stdout = strcmp(name, "-") == 0;
	destination->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
				    : open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	destination->is_pipe = true;
	if (destination->fd < 0)
		return error_errno("cannot write to %s", name);
	if (isatty(destination->fd))
		return error_usage("a recording is binary, and would garble the terminal\n"
				   "Pipe it into a reader, or name a file with -o.");
	return NULL;
}

struct error *destination_open(struct destination *destination, const char *name)
{
	struct stat status;
	bool exists = stat(name, &status) == 0;
	if (strcmp(name, "-") == 0 || (exists && !S_ISREG(status.st_mode)))
		return open_stream(destination, name);
	if (!name[0])
		return error_usage("the name of the output file is empty");
	destination->path = exists ? realpath(name, NULL) : xstrdup(name);
	if (!destination->path)
		return error_errno("cannot write to %s", name);
	AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", destination->path);
	destination->fd = mkostemp(temporary, O_CLOEXEC); /* with mode 0600 */
	if (destination->fd < 0)
		return error_hint(error_errno("cannot create %s", name),
				  "Name a file in a folder that you can write to with -o.");
	destination->temporary = xstrdup(temporary);
	return NULL;
}

struct error *destination_commit(struct destination *destination)
{
	const char *path = destination->path;
	if (!path || !destination->temporary)
		return NULL;
	AUTO_FREE char *old = xasprintf("%s.old", path);
	struct stat status;
	if (stat(path, &status) == 0 && status.st_size > 0) {
		destination->displaced = open(old, O_PATH | O_CLOEXEC | O_NOFOLLOW);
		if (rename(path, old) != 0)
			return error_errno("cannot rename %s to %s", path, old);
	}
	if (rename(destination->temporary, path) != 0)
		return error_errno("cannot create %s", path);
	free(destination->temporary);
	destination->temporary = NULL;
	return NULL;
}

void destination_close(struct destination *destination)
{
	if (destination->temporary)
		unlink(destination->temporary);
	close_descriptor_at(&destination->fd);
	close_descriptor_at(&destination->displaced);
	free(destination->temporary);
	free(destination->path);
	*destination = DESTINATION_NONE;
}
