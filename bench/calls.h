/* Times short calls in turns, so that any drift of the machine touches them all alike. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "clock.h"

struct way {
	const char *name;
	uint64_t (*repeat)(int calls); /* NULL if this machine lacks the way */
	int calls;		       /* enough for a millisecond or two */
};

/* A loop for each way, so that no indirect call is timed with it. */
#define DEFINE_REPEAT(function, call)            \
	static uint64_t function(int calls)      \
	{                                        \
		uint64_t sum = 0;                \
		for (int i = 0; i < calls; i++)  \
			sum += (uint64_t)(call); \
		return sum;                      \
	}

/* Prints each way's nanoseconds per call, once for each turn after the warm-up. */
static inline void time_in_turns(const struct way *ways, int count)
{
	enum {
		WARM_UP_TURNS = 3,
		TURNS = 101
	};
	for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
		for (const struct way *way = ways; way < ways + count; way++) {
			if (!way->repeat)
				continue;
			long long start = now_ns();
			way->repeat(way->calls);
			double elapsed = (double)(now_ns() - start);
			if (turn >= 0)
				printf("%s %.3f\n", way->name, elapsed / way->calls);
		}
	}
}
