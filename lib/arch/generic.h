#pragma once

#define ARCH_CLOCKSOURCE ""

static inline uint64_t arch_ticks(void)
{
	return 0;
}

static inline bool arch_ticks_readable(void)
{
	return false;
}

static inline bool arch_ticks_invariant(void)
{
	return false;
}
