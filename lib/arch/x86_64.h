#pragma once

#include <cpuid.h>
#include <sys/prctl.h>

#define ARCH_CLOCKSOURCE "tsc"

static inline uint64_t arch_ticks(void)
{
	uint32_t low;
	uint32_t high;
	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

static inline bool arch_ticks_readable(void)
{
	int mode = PR_TSC_ENABLE;
	prctl(PR_GET_TSC, &mode, 0, 0, 0);
	return mode == PR_TSC_ENABLE;
}

static inline bool arch_ticks_invariant(void)
{
	const unsigned power_leaf = 0x80000007;
	const unsigned invariant_tsc = 1U << 8;
	unsigned other;
	unsigned features;
	return __get_cpuid(power_leaf, &other, &other, &other, &features) &&
	       (features & invariant_tsc);
}
