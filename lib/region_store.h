/* The program's side of the shared memory. Only connecting and attaching make system calls. */
#pragma once

#include "lib/region_memory.h"
#include "lib/ticks.h"

struct region_store {
	struct region_header *header;
	struct region_settings settings;
};

extern struct region_store takt_store __attribute__((visibility("hidden")));

static inline void *store_at(size_t ref)
{
	return (char *)takt_store.header + ref;
}

/* `ticks * scale >> TICK_SCALE_BITS`, for machines without a 128-bit product. */
static inline uint64_t scale_by_halves(uint64_t ticks, uint64_t scale)
{
	_Static_assert(TICK_SCALE_BITS == 32, "the point must lie between the halves");
	uint64_t low = (uint32_t)ticks;
	return (ticks >> 32) * scale + low * (scale >> 32) + (low * (uint32_t)scale >> 32);
}

/* False unless the program runs under a `takt regions` of this version. */
bool takt_store_connect(void);

/* These give NULL or 0 when the memory is full. */
struct region_thread *takt_store_attach(void);
region_ref takt_store_allocate(struct region_thread *thread, size_t size);
region_ref takt_store_find_cell(struct region_thread *thread, const char *name);
struct region_page *takt_store_take_page(struct region_thread *thread);

/* Sets memory aside for the thread and touches it, so that using it takes no page fault. */
void takt_store_reserve(struct region_thread *thread);
