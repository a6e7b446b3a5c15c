/* A stable sort in linear time, for items of 16 bytes that start with a 64-bit key. */
#pragma once

#include "base/memory.h"

/* Lowest key first. `items` is from malloc(). Returns where they are now. */
void *radix_sort(void *items, size_t count);

#define VEC_RADIX_SORT(vec)                                             \
	do {                                                            \
		_Static_assert(sizeof(*(vec)->items) == 16,             \
			       "radix_sort() needs items of 16 bytes"); \
		(vec)->items = radix_sort((vec)->items, (vec)->count);  \
		(vec)->capacity = (vec)->count;                         \
	} while (0)
