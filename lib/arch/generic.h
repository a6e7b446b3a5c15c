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

#define ARCH_HAS_COUNTERS false
#define ARCH_COUNTERS_SYSCTL ""
#define ARCH_COUNTERS_HINT "not on this architecture"
#define ARCH_CONFIG1_USER 0U
#define ARCH_CONFIG1_LONG 0U

struct arch_counter {
	uint32_t number;
};

static inline bool arch_counter_select(struct arch_counter *out, uint32_t number,
				       __attribute__((unused)) unsigned width)
{
	out->number = number;
	return false;
}

static inline uint64_t arch_counter_add(__attribute__((unused)) struct arch_counter counter,
					uint64_t base)
{
	return base;
}

static inline bool arch_counter_on_every_core(__attribute__((unused)) uint32_t number)
{
	return false;
}

static inline bool arch_has_slots(void)
{
	return false;
}
