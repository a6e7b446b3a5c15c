#pragma once

#include <stddef.h>

/*
 * Binary search: how many of `count` items meet `condition`, given that all those come first.
 * The condition names the item that it tests by the variable `index`.
 */
#define COUNT_LEADING(index, count, condition)                              \
	({                                                                  \
		size_t leading = 0;                                         \
		for (size_t unknown = (count); unknown; unknown /= 2) {     \
			const size_t index = leading + unknown / 2;         \
			leading += (condition) ? unknown - unknown / 2 : 0; \
		}                                                           \
		leading;                                                    \
	})
