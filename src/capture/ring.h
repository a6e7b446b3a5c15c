/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL until mapped */
	const char *data;
	size_t size;
};

/* `size` is a power of two, and at least a page. False with errno set. */
bool ring_map(struct ring *ring, int fd, size_t size);
/* Moves all that the ring holds, which is whole records, to the end of `out`. */
void ring_take(struct ring *ring, struct buffer *out);
void ring_unmap(struct ring *ring);
