/* How far on each side of an address a look-up would give the same answer, for caches. */
#pragma once

#include "base/memory.h"

struct reach {
	uint64_t below, above;
};

#define REACH_ANY ((struct reach){ UINT64_MAX, UINT64_MAX })

/* The answer for `address` may differ from that on the other side of `start`. */
static inline void reach_stop_at(struct reach *reach, uint64_t address, uint64_t start)
{
	if (start <= address)
		reach->below = MIN(reach->below, address - start);
	else
		reach->above = MIN(reach->above, start - 1 - address);
}
