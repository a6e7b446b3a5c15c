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

#define ARCH_HAS_COUNTERS true
#define ARCH_COUNTERS_SYSCTL ""
#define ARCH_COUNTERS_HINT "echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc"
#define ARCH_CONFIG1_USER 0U
#define ARCH_CONFIG1_LONG 0U

/* Tests put a simulated register here. */
#ifndef ARCH_RDPMC
#define ARCH_RDPMC arch_rdpmc
#endif

static inline uint64_t arch_rdpmc(uint32_t number)
{
	uint32_t low;
	uint32_t high;
	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return (uint64_t)high << 32 | low;
}

struct arch_counter {
	uint32_t number;
	uint32_t spare_bits;
};

static inline bool arch_counter_select(struct arch_counter *out, uint32_t number, unsigned width)
{
	const uint32_t top_down_fractions = 1U << 29;
	*out = (struct arch_counter){ number, 64 - width };
	return width >= 1 && width <= 64 && !(number & top_down_fractions);
}

static inline uint64_t arch_counter_add(struct arch_counter counter, uint64_t base)
{
	int64_t raised = (int64_t)(ARCH_RDPMC(counter.number) << counter.spare_bits);
	return base + (uint64_t)(raised >> counter.spare_bits);
}

/* Efficiency cores have at least six general counters and three fixed ones. */
static inline bool arch_counter_on_every_core(uint32_t number)
{
	const uint32_t fixed = 1U << 30;
	return number & fixed ? number - fixed < 3 : number < 6;
}

static inline bool arch_has_slots(void)
{
	unsigned other;
	unsigned vendor;
	return __get_cpuid(0, &other, &vendor, &other, &other) && vendor == signature_INTEL_ebx;
}
