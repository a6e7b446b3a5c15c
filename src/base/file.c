#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void close_descriptor_at(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static bool is_regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
	return S_ISREG(status->st_mode);
}

int file_open_regular(const char *path, struct stat *status)
{
	struct stat own;
	status = status ? status : &own;
	/* Look first, since merely opening some devices acts; look again in case of a swap. */
	if (stat(path, status) != 0 || !is_regular(status))
		return -1;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0 && (fstat(fd, status) != 0 || !is_regular(status)))
		close_descriptor_at(&fd);
	return fd;
}

bool file_is_empty(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size;
}

bool file_read(const char *path, size_t limit, struct buffer *out)
{
	enum {
		STEP = 16 << 10
	};
	AUTO_CLOSE int fd = file_open_regular(path, NULL);
	if (fd < 0)
		return false;
	for (size_t start = out->size; out->size - start <= limit;) {
		char *room = buffer_reserve(out, STEP);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, out->capacity - out->size - 1));
		if (got <= 0)
			return got == 0;
		out->size += got;
	}
	errno = EFBIG;
	return false;
}

char *file_read_line(const char *path)
{
	AUTO(buffer_free) struct buffer content = { 0 };
	if (!file_read(path, 1 << 20, &content))
		return NULL;
	const char *text = buffer_string(&content);
	return xstrndup(text, strcspn(text, "\n"));
}

ssize_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	size_t done = 0;
	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)));
		if (got < 0)
			return -1;
		if (got == 0)
			break;
		done += got;
	}
	return (ssize_t)done;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
		if (written < 0)
			return false;
		done += written;
	}
	return true;
}
