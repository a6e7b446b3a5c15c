/* The clock for spans and deadlines. */
#pragma once

#include "lib/ticks.h"

static inline uint64_t monotonic_ns(void)
{
	return clock_now_ns(CLOCK_MONOTONIC);
}

static inline uint64_t monotonic_ms(void)
{
	return monotonic_ns() / 1000000;
}
