#include "capture/ring.h"

#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = getpagesize();
	void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){ memory, (const char *)memory + page, size };
	return true;
}

uint64_t ring_head(const struct ring *ring)
{
	/* Pairs with the kernel's barrier between writing records and moving the head. */
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

void ring_copy(const struct ring *ring, uint64_t from, size_t size, struct buffer *out)
{
	size_t before_wrap = MIN(size, ring->size - (from & (ring->size - 1)));
	buffer_add(out, ring_at(ring, from), before_wrap);
	buffer_add(out, ring->data, size - before_wrap);
}

void ring_release(struct ring *ring, uint64_t head)
{
	ring->was_full |= ring_head(ring) - ring->control->data_tail + UINT16_MAX > ring->size;
	/* Pairs with the kernel's reading of the tail before it writes over those bytes. */
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

void ring_take(struct ring *ring, struct buffer *out)
{
	uint64_t head = ring_head(ring);
	uint64_t tail = ring->control->data_tail;
	if (head == tail)
		return;
	ring_copy(ring, tail, head - tail, out);
	ring_release(ring, head);
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	ring->control = NULL;
}
