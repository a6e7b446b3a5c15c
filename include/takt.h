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

/* A set of events, which counts separately for each thread that reads it. */
struct takt_counters;

/* Takes turns on the hardware. Events in {braces} stay together. Use takt_counters_read_timed(). */
#define TAKT_COUNTERS_MULTIPLEX UINT64_C(1)

/* Set `size` to sizeof(struct takt_counters_opts), and leave what you do not use zero. */
struct takt_counters_opts {
	size_t size;
	uint64_t flags;
};

/*
 * `events` is a comma-separated list in perf's syntax; `opts` may be NULL. It attaches the calling
 * thread. This and the next calls return 0, or -errno with a message in takt_last_error().
 */
TAKT_API int takt_counters_open(struct takt_counters **out, const char *events,
				const struct takt_counters_opts *opts);

/*
 * The calling thread's totals since it attached, one value per name, in the order named.
 * A name that matches several tracepoints or kinds of core gives their sum.
 * Any thread may call it, and once attached, its signal handlers too.
 * Fails with -EBUSY, for good, once the thread's counters have lost the hardware.
 */
TAKT_API int takt_counters_read(struct takt_counters *counters, uint64_t *values);

struct takt_reading {
	uint64_t value;	     /* as counted, not scaled */
	uint64_t enabled_ns; /* how long the thread has run since it attached */
	uint64_t running_ns; /* for how much of that the event counted; 0 means not counted */
};

/* As takt_counters_read(), with times. The only way to read a multiplexed set. */
TAKT_API int takt_counters_read_timed(struct takt_counters *counters,
				      struct takt_reading *readings);

/* Attaches the calling thread now, so that its first read is as cheap as the rest. */
TAKT_API int takt_counters_attach(struct takt_counters *counters);

/* Stops the set in all threads. They may be alive or exiting, but not reading it. Takes NULL. */
TAKT_API void takt_counters_close(struct takt_counters *counters);

/* How many values a read gives. */
TAKT_API size_t takt_counters_count(const struct takt_counters *counters);

/* An event's name, valid until the set is closed, or NULL past the last. */
TAKT_API const char *takt_counters_name(const struct takt_counters *counters, size_t index);

/* 1 if the kernel's share was left out for lack of permission. Names, but for name=, gain `u`. */
TAKT_API int takt_counters_user_only(const struct takt_counters *counters);

/* Which way a thread reads a set. All but the first mean read(), and say why. */
enum takt_counters_way {
	TAKT_COUNTERS_REGISTER = 0,
	TAKT_COUNTERS_NOT_IN_CORE = 1,	 /* an event is counted by the kernel, or by another unit */
	TAKT_COUNTERS_ARCHITECTURE = 2,	 /* neither x86-64 nor arm64 */
	TAKT_COUNTERS_ACCESS_OFF = 3,	 /* the kernel does not let programs read the registers */
	TAKT_COUNTERS_TOP_DOWN = 4,	 /* Intel's register of fractions needs the kernel */
	TAKT_COUNTERS_LOCKED_MEMORY = 5, /* the events' pages could not be mapped */
	TAKT_COUNTERS_NO_TIME = 6,	 /* multiplexed, and the pages give no clock */
	TAKT_COUNTERS_OTHER_CORE = 7 /* for now: not in a register that all kinds of core have */
};

/* The calling thread's way, or -errno. It attaches the thread. */
TAKT_API int takt_counters_way(struct takt_counters *counters);

/* A sentence that explains `way`, and what would change it. Never NULL, and never freed. */
TAKT_API const char *takt_counters_way_text(int way);

/* Why the calling thread's last call failed, and what to do about it. */
TAKT_API const char *takt_last_error(void);

/* ---- Regions ---- */

/*
 * Measures from here to the end of the enclosing block, however it is left, when the program runs
 * under `takt regions`. Otherwise it tests one variable. Regions nest, and those with equal names
 * are one. The name is copied, so it may be built at run time. errno is left alone.
 */
#define TAKT_REGION(name)                                                                   \
	__attribute__((cleanup(takt_region_leave_scope), unused)) const uint64_t TAKT_JOIN( \
		takt_region_scope_, __COUNTER__) = takt_region_enter_scope(name)

/* For a region that is not a block. An end closes the calling thread's latest begin. */
TAKT_API void takt_region_begin(const char *name);
TAKT_API void takt_region_end(void);

/*
 * Does now what the calling thread's first region would, and sets memory aside for it. After that,
 * under --no-cpu-time, its regions make no system call. Returns 0, also when off, or -errno.
 */
TAKT_API int takt_region_attach(void);

/* What the macros are made of. A binding for another language can use the first three. */
extern __attribute__((visibility("default"))) int takt_regions_on;
TAKT_API uint64_t takt_region_enter(const char *name); /* a token to leave with, or 0 for none */
TAKT_API void takt_region_leave(uint64_t token);

static inline uint64_t takt_region_enter_scope(const char *name)
{
	return __builtin_expect(takt_regions_on, 0) ? takt_region_enter(name) : 0;
}

static inline void takt_region_leave_scope(const uint64_t *token)
{
	if (__builtin_expect(*token != 0, 0))
		takt_region_leave(*token);
}

static inline void takt_region_begin_if_on(const char *name)
{
	if (__builtin_expect(takt_regions_on, 0))
		takt_region_begin(name);
}

static inline void takt_region_end_if_on(void)
{
	if (__builtin_expect(takt_regions_on, 0))
		takt_region_end();
}

#define takt_region_begin(name) takt_region_begin_if_on(name)
#define takt_region_end() takt_region_end_if_on()
#define TAKT_JOIN(left, right) TAKT_JOIN_EXPANDED(left, right)
#define TAKT_JOIN_EXPANDED(left, right) left##right

#ifdef __cplusplus
}
#endif

#endif
