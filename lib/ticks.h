/* Turning the cycle counter into nanoseconds. All of this is async-signal-safe. */
#pragma once

#include <time.h>

#include "lib/arch.h"

enum {
	TICK_SCALE_BITS = 32
};

/* Whether this thread may read the counter, and the kernel has found no fault in it. */
bool takt_ticks_are_trusted(void);

/* Nanoseconds per tick, shifted left by TICK_SCALE_BITS; 0 on failure. Takes about `span_ns`. */
uint64_t takt_ticks_calibrate(uint64_t span_ns);

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now_ns(clockid_t id)
{
	struct timespec now = { 0 };
	clock_gettime(id, &now);
	return timespec_ns(now);
}
