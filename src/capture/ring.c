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

void ring_take(struct ring *ring, struct buffer *out)
{
	/* Pairs with the kernel's barrier between writing records and moving the head. */
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	if (head == tail)
		return;
	size_t start = tail & (ring->size - 1);
	size_t before_wrap = MIN(head - tail, ring->size - start);
	buffer_add(out, ring->data + start, before_wrap);
	buffer_add(out, ring->data, head - tail - before_wrap);
	/* Pairs with the kernel's reading of the tail before it writes over those bytes. */
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	ring->control = NULL;
}
