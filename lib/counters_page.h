/*
 * Reading through the events' mapped pages. The kernel changes a page's `lock` whenever it moves,
 * stops or reloads the counter, so while that stands, so do the register and the offset.
 */
#pragma once

#include <linux/perf_event.h>

#include "lib/arch.h"

#define SLOT_HAS_NEXT (UINT64_C(1) << 32)

/* What a page said at one value of its lock. */
struct counters_slot {
	const volatile uint32_t *lock;
	uint64_t seen; /* and SLOT_HAS_NEXT, which so needs no load of its own */
	struct arch_counter counter;
	uint64_t offset;
};

/* A forked child, which lacks the pages, finds this wiped. */
struct counters_cache {
	const void *set; /* NULL unless the slots are filled */
	struct counters_slot slots[];
};

/* False if the page has changed. With `check_first`, the register is then not even touched. */
static inline bool slot_read(const struct counters_slot *slot, uint64_t *value, bool check_first,
			     uint64_t *seen)
{
	const volatile uint32_t *lock = slot->lock;
	*seen = slot->seen;
	if (check_first && TAKT_UNLIKELY(*lock != (uint32_t)*seen))
		return false;
	/* A signal handler that refills the slot from here on leaves `seen` out of date. */
	COMPILER_BARRIER();
	*value = arch_counter_add(slot->counter, slot->offset);
	return TAKT_LIKELY(*lock == (uint32_t)*seen);
}

/*
 * Takes a cache's slots, not the cache, which saves an addition. Whatever takes the registers away
 * changes all pages, so one check beforehand is enough.
 */
static inline bool cache_read(const struct counters_slot *slot, const void *set, uint64_t *values)
{
	const struct counters_cache *cache = (const struct counters_cache *)slot - 1;
	uint64_t seen;
	if (TAKT_UNLIKELY(__atomic_load_n(&cache->set, __ATOMIC_RELAXED) != set) ||
	    !slot_read(slot, values, true, &seen))
		return false;
	if (TAKT_LIKELY(!(seen & SLOT_HAS_NEXT)))
		return true;
	/* Keeps the compiler from setting the loop up on the way to a single counter. */
	__asm__ volatile("" : "+r"(slot), "+r"(values));
	while (slot_read(++slot, ++values, false, &seen))
		if (!(seen & SLOT_HAS_NEXT))
			return true;
	return false;
}

/* Nanoseconds from the page's last update to `ticks`, as linux/perf_event.h defines them. */
static inline uint64_t page_age_ns(const volatile struct perf_event_mmap_page *page, uint64_t ticks)
{
	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	unsigned shift = page->time_shift & 63U;
	uint64_t whole = (ticks >> shift) * page->time_mult;
	uint64_t part = ((ticks & ((UINT64_C(1) << shift) - 1)) * page->time_mult) >> shift;
	int64_t age = (int64_t)(page->time_offset + whole + part);
	return age > 0 ? (uint64_t)age : 0;
}
