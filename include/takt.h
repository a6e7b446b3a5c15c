/*
 * libtakt: measures a thread from inside, without entering the kernel.
 * Build with: cc program.c $(pkg-config --cflags --libs takt)
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef TAKT_H
#define TAKT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where the compiler can, a call goes straight to the library, without a PLT stub on the way. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define TAKT_API __attribute__((visibility("default"), noplt))
#endif
#endif
#ifndef TAKT_API
#define TAKT_API __attribute__((visibility("default")))
#endif

/* ---- The thread CPU clock ---- */

/*
 * CPU time of the calling thread in nanoseconds, on the same scale as CLOCK_THREAD_CPUTIME_ID.
 *
 * It needs no set-up, never fails, leaves errno alone, and may be called from a signal handler.
 * It never goes back, and does not count time when the thread was switched out. Interrupt and steal
 * time may put it ahead of the kernel's figure, by less than 250 microseconds.
 *
 * A thread starts with the system call, and changes to the fast way once it reads often enough.
 */
TAKT_API uint64_t takt_thread_cpu_ns(void);

/* Which way a thread's clock is read. All but the first mean the system call, and say why. */
enum takt_clock_state {
	TAKT_CLOCK_FAST = 0,
	TAKT_CLOCK_FEW_READS = 1,	 /* so far too few, or too far apart, to repay the set-up */
	TAKT_CLOCK_MANY_SWITCHES = 2,	 /* the fast way would cost more than it saves */
	TAKT_CLOCK_NO_PERF_EVENTS = 3,	 /* the kernel lacks or denies them */
	TAKT_CLOCK_LOCKED_MEMORY = 4,	 /* the limit leaves no page for this thread */
	TAKT_CLOCK_NO_RESOURCES = 5,	 /* no descriptor, memory or thread key was free */
	TAKT_CLOCK_UNSTABLE_COUNTER = 6, /* no cycle counter that can be trusted */
	TAKT_CLOCK_SECCOMP = 7		 /* a filter might kill the program for opening an event */
};

/* The calling thread's state, as of its last read. */
TAKT_API enum takt_clock_state takt_thread_clock_state(void);

/* A sentence that explains `state`, and what would change it. Never NULL, and never freed. */
TAKT_API const char *takt_clock_state_text(enum takt_clock_state state);

/* ---- Counters ---- */

struct takt_counters;

/* Set `size` to sizeof(struct takt_counters_opts), and leave what you do not use zero. */
struct takt_counters_opts {
	size_t size;
	uint64_t flags;
};

/* `events` is a comma-separated list in perf's syntax; `opts` may be NULL. Returns 0 or -errno. */
TAKT_API int takt_counters_open(struct takt_counters **out, const char *events,
				const struct takt_counters_opts *opts);

/* The calling thread's running totals, one value per event, in the order named. */
TAKT_API int takt_counters_read(struct takt_counters *counters, uint64_t *values);

/* Attaches the calling thread now, so that its first read is as cheap as the rest. */
TAKT_API int takt_counters_attach(struct takt_counters *counters);

TAKT_API void takt_counters_close(struct takt_counters *counters);

/* Why the calling thread's last call failed, and what to do about it. */
TAKT_API const char *takt_last_error(void);

/* ---- Regions ---- */

#ifdef __cplusplus
}
#endif

#endif
