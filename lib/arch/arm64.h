#pragma once

#define ARCH_CLOCKSOURCE "arch_sys_counter"

/* No ISB before it: a context switch synchronises, and callers keep their results in order. */
static inline uint64_t arch_ticks(void)
{
	uint64_t ticks;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
}

/* On cores with a faulty counter the kernel traps the read and answers it. */
static inline bool arch_ticks_readable(void)
{
	return true;
}

static inline bool arch_ticks_invariant(void)
{
	return true;
}
