/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL until mapped */
	const char *data;
	size_t size;
	bool was_full; /* at some time, the largest record would not have fit */
};

/* `size` is a power of two, and at least a page. False with errno set. */
bool ring_map(struct ring *ring, int fd, size_t size);
/* Moves all that the ring holds, which is whole records, to the end of `out`. */
void ring_take(struct ring *ring, struct buffer *out);

/* To take records piece by piece: read from `data_tail` to the head, then release up to there. */
uint64_t ring_head(const struct ring *ring);
void ring_copy(const struct ring *ring, uint64_t from, size_t size, struct buffer *out);
void ring_release(struct ring *ring, uint64_t head);

/* An aligned word never wraps. */
static inline const uint8_t *ring_at(const struct ring *ring, uint64_t position)
{
	return (const uint8_t *)ring->data + (position & (ring->size - 1));
}

void ring_unmap(struct ring *ring);
