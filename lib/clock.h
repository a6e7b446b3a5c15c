/*
 * The thread CPU clock. While the thread has not been switched, its CPU time is the kernel's last
 * reading, the anchor, plus the ticks since. docs/clock.md has the method and its bounds.
 */
#pragma once

#include <takt.h>

#include "lib/fork_epoch.h"
#include "lib/ticks.h"

/* All zeros is a thread that has not read yet. */
struct thread_clock {
	const uint32_t *watch; /* NULL while on the system call */
	uint32_t watch_seen;
	uint32_t fork_epoch; /* 0 until a watch was first opened */
	uint64_t anchor_ticks, anchor_ns;
	uint64_t valid_ticks; /* how long the anchor holds; 0 if there is none */
	uint64_t tick_scale;
	uint64_t last_ns;
	uint32_t saved_reads; /* not yet booked */
	bool in_use;	      /* a signal handler that finds this set leaves the rest alone */

	/* Only the slow path needs the rest. */
	uint8_t reason; /* an enum takt_clock_state, or 0 for TAKT_CLOCK_FEW_READS */
	uint8_t strays; /* anchors in a row that the kernel disagreed with */
	int32_t balance_ns;
	uint32_t switches_seen;
	uint32_t quickest_call_ticks;
};

extern TAKT_THREAD_LOCAL struct thread_clock takt_thread_clock
	__attribute__((visibility("hidden")));

uint64_t takt_clock_read_slowly(void);

/* Opens the calling thread's watch without waiting for reads that would repay it. */
void takt_clock_watch_now(void);

/* Says that another process holds an event open, which makes opening a watch quick. */
void takt_clock_assume_cheap_watch(void);

/* Gives the CPU time and the counter reading behind it, or false if that needs the kernel. */
static inline bool takt_clock_read_quickly(uint64_t *cpu_ns, uint64_t *now)
{
	struct thread_clock *clock = &takt_thread_clock;
	if (TAKT_UNLIKELY(clock->in_use))
		return false;
	clock->in_use = true;
	COMPILER_BARRIER(); /* pairs with a signal handler's test of `in_use` */
	if (TAKT_LIKELY(clock->watch && takt_fork_epoch_is_current(clock->fork_epoch))) {
		/* Ticks first: a switch after them shows in the watch, and does no harm. */
		*now = arch_ticks();
		uint64_t ticks = *now - clock->anchor_ticks;
		if (TAKT_LIKELY(__atomic_load_n(clock->watch, __ATOMIC_RELAXED) ==
					clock->watch_seen &&
				ticks < clock->valid_ticks)) {
			uint64_t ns =
				clock->anchor_ns + (ticks * clock->tick_scale >> TICK_SCALE_BITS);
			if (TAKT_UNLIKELY(ns < clock->last_ns))
				ns = clock->last_ns;
			clock->last_ns = ns;
			clock->saved_reads++;
			COMPILER_BARRIER(); /* as above */
			clock->in_use = false;
			*cpu_ns = ns;
			return true;
		}
	}
	COMPILER_BARRIER(); /* as above */
	clock->in_use = false;
	return false;
}

static inline uint64_t takt_clock_read(void)
{
	uint64_t ns;
	uint64_t ticks;
	return TAKT_LIKELY(takt_clock_read_quickly(&ns, &ticks)) ? ns : takt_clock_read_slowly();
}
