/* Whole reads and writes, and opening paths that an untrusted recording named. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "base/buffer.h"

#define AUTO_CLOSE AUTO(close_descriptor_at)

/* Closes the descriptor unless it is negative, sets it to -1, and leaves errno alone. */
void close_descriptor_at(int *fd);

/*
 * Opens a regular file for reading, and never opens a FIFO or a device. `status` may be NULL.
 * Returns the descriptor, or -1 with errno set.
 */
int file_open_regular(const char *path, struct stat *status);

/* Also true of /proc/kmsg and its like, which lose what is read from them. */
bool file_is_empty(const char *path);

/* Appends a regular file, also one in /proc or /sys. False with errno set; EFBIG past `limit`. */
bool file_read(const char *path, size_t limit, struct buffer *out);

/* The first line of a small file, for the caller to free; NULL with errno set. */
char *file_read_line(const char *path);

/* Reads until `size` bytes or the end of the file. Returns the count, or -1 with errno set. */
ssize_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* False with errno set. */
bool file_write_all(int fd, const void *bytes, size_t size);
