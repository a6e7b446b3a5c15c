/*
 * A nameless temporary file. The reader passes over samples twice, so what arrives through a pipe
 * or compressed waits here, and not in memory.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/progress.h"

/* All zeros is not yet open. The descriptor becomes the caller's. */
struct spool {
	bool is_open;
	int fd;
	uint64_t size;
	const char *folder;
};

MUST_CHECK struct error *spool_open(struct spool *spool);
MUST_CHECK struct error *spool_add(struct spool *spool, const void *bytes, size_t size);
/* Adds all that is left to read from `fd`. */
MUST_CHECK struct error *spool_drain(struct spool *spool, int fd, struct progress *progress);
