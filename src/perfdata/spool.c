#include "perfdata/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum {
	DRAIN_STEP = 1 << 18,
	PIPE_SIZE = 1 << 20
};

static struct error *spool_error(const struct spool *spool)
{
	return error_hint(error_errno("cannot unpack it into %s", spool->folder),
			  "Set TMPDIR to a folder that has room for it.");
}

struct error *spool_open(struct spool *spool)
{
	/* /var/tmp comes first because /tmp is often memory. */
	const char *chosen = getenv("TMPDIR");
	spool->folder = chosen && *chosen		? chosen
			: access("/var/tmp", W_OK) == 0 ? "/var/tmp"
							: "/tmp";
	AUTO_FREE char *path = xasprintf("%s/takt-XXXXXX", spool->folder);
	spool->fd = mkostemp(path, O_CLOEXEC);
	if (spool->fd < 0)
		return spool_error(spool);
	unlink(path);
	spool->is_open = true;
	return NULL;
}

struct error *spool_add(struct spool *spool, const void *bytes, size_t size)
{
	spool->size += size;
	return file_write_all(spool->fd, bytes, size) ? NULL : spool_error(spool);
}

struct error *spool_drain(struct spool *spool, int fd, struct progress *progress)
{
	AUTO_FREE char *bytes = xmalloc(DRAIN_STEP);
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); /* fewer wake-ups, where it is allowed */
	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, bytes, DRAIN_STEP));
		if (got <= 0)
			return got ? error_errno("reading failed") : NULL;
		TRY(spool_add(spool, bytes, got));
		progress_add(progress, got);
	}
}
