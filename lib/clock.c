/* Asks the kernel, and decides when a thread's watch is worth having. */
#include "lib/clock.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/switch_watch.h"

enum {
	/* The counter also runs during interrupts and steal time, so this bounds our lead. */
	ANCHOR_LIFE_NS = 200000,
	CALIBRATION_NS = 100000,
	/* A call this much slower than the quickest was interrupted, and its time is stale. */
	CALL_SLACK_NS = 1000,
	TRIAL_CALLS = 4,
	MAX_STRAYS = 16,

	/* The books, in nanoseconds. */
	READ_SAVES = 450,
	ANCHOR_COSTS = 30,
	SWITCH_COSTS = 1300,
	/* The first event on an idle system waits for the kernel to patch its scheduler. */
	FIRST_OPENING_COSTS = 10000000,
	OPENING_COSTS = 400000,
	RETRY_COSTS = 50000000,
	/* Past savings count for no more, or a thread that changed its ways would pay long. */
	MAX_SAVINGS = 100000,
	READS_PER_BOOKING = 256,
	/* The kernel undoes that patch a second after the last event is closed. */
	STAYS_PATCHED_MS = 500,

	/* glibc allocates for higher keys, which a signal handler must not. */
	KEYS_WITHOUT_MALLOC = 32,
};

TAKT_THREAD_LOCAL struct thread_clock takt_thread_clock;

static pthread_key_t exit_key;
static bool has_exit_key;
static int32_t open_watches; /* a hint: after a fork it may be off either way */
static uint32_t last_close_ms;
static bool is_patched_by_others;

/* Not through libc, whose clock_gettime() the preload library replaces. */
static uint64_t kernel_ns(void)
{
	struct timespec time = { 0 };
	syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
	return timespec_ns(time);
}

static uint32_t coarse_ms(void)
{
	return (uint32_t)(clock_now_ns(CLOCK_MONOTONIC_COARSE) / 1000000);
}

/* In a forked child, CPU time starts again and the watch is gone. */
static bool is_inherited(const struct thread_clock *clock)
{
	return clock->fork_epoch && !takt_fork_epoch_is_current(clock->fork_epoch);
}

static uint32_t count_switches(void)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_THREAD, &usage);
	return (uint32_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

static void stop_watching(struct thread_clock *clock, enum takt_clock_state reason)
{
	takt_watch_close(clock->watch);
	__atomic_store_n(&last_close_ms, coarse_ms(), __ATOMIC_RELAXED);
	__atomic_sub_fetch(&open_watches, 1, __ATOMIC_RELAXED);
	clock->watch = NULL;
	clock->reason = reason;
	clock->balance_ns = 0;
	clock->saved_reads = 0;
	clock->switches_seen = count_switches();
}

static void leave_thread(void *value)
{
	struct thread_clock *clock = value;
	clock->in_use = true; /* for good: later destructors get the system call */
	COMPILER_BARRIER();   /* pairs with a signal handler's test of `in_use` */
	if (clock->watch && !is_inherited(clock))
		stop_watching(clock, TAKT_CLOCK_FEW_READS);
}

__attribute__((constructor)) static void load(void)
{
	if (pthread_key_create(&exit_key, leave_thread) != 0)
		return;
	if (exit_key < KEYS_WITHOUT_MALLOC)
		__atomic_store_n(&has_exit_key, true, __ATOMIC_RELEASE);
	else
		pthread_key_delete(exit_key);
}

/* If a plug-in that holds the static library is unloaded, no thread may call into it later. */
__attribute__((destructor)) static void unload(void)
{
	if (__atomic_exchange_n(&has_exit_key, false, __ATOMIC_ACQ_REL))
		pthread_key_delete(exit_key);
	leave_thread(&takt_thread_clock);
}

/* Gives the first anchor something to be judged by. */
static uint32_t time_quickest_call(void)
{
	uint64_t quickest = UINT32_MAX;
	for (int call = 0; call < TRIAL_CALLS; call++) {
		uint64_t before = arch_ticks();
		kernel_ns();
		uint64_t took = arch_ticks() - before;
		quickest = took < quickest ? took : quickest;
	}
	return (uint32_t)quickest;
}

static enum takt_clock_state start_watching(struct thread_clock *clock)
{
	if (takt_watch_is_risky())
		return TAKT_CLOCK_SECCOMP;
	if (!takt_ticks_are_trusted())
		return TAKT_CLOCK_UNSTABLE_COUNTER;
	uint32_t epoch = takt_fork_epoch();
	if (!epoch || !__atomic_load_n(&has_exit_key, __ATOMIC_ACQUIRE) ||
	    pthread_setspecific(exit_key, clock) != 0)
		return TAKT_CLOCK_NO_RESOURCES;
	clock->tick_scale = takt_ticks_calibrate(CALIBRATION_NS);
	if (!clock->tick_scale)
		return TAKT_CLOCK_UNSTABLE_COUNTER;
	enum takt_clock_state state = takt_watch_open(&clock->watch);
	if (state != TAKT_CLOCK_FAST)
		return state;

	__atomic_add_fetch(&open_watches, 1, __ATOMIC_RELAXED);
	clock->fork_epoch = epoch;
	clock->watch_seen = __atomic_load_n(clock->watch, __ATOMIC_RELAXED);
	clock->valid_ticks = 0;
	clock->strays = 0;
	clock->quickest_call_ticks = time_quickest_call();
	return state;
}

static int32_t price_of_watch(const struct thread_clock *clock)
{
	if (clock->reason > TAKT_CLOCK_MANY_SWITCHES)
		return RETRY_COSTS;
	bool is_patched =
		__atomic_load_n(&is_patched_by_others, __ATOMIC_RELAXED) ||
		__atomic_load_n(&open_watches, __ATOMIC_RELAXED) > 0 ||
		coarse_ms() - __atomic_load_n(&last_close_ms, __ATOMIC_RELAXED) < STAYS_PATCHED_MS;
	return is_patched ? OPENING_COSTS : FIRST_OPENING_COSTS;
}

/* Books what a watch would have saved, and opens one once that would have paid for it. */
static void consider_watching(struct thread_clock *clock)
{
	uint32_t switches = count_switches();
	int64_t gain = (int64_t)clock->saved_reads * READ_SAVES -
		       (int64_t)(switches - clock->switches_seen) * (SWITCH_COSTS + READ_SAVES);
	clock->switches_seen = switches;
	clock->saved_reads = 0;
	clock->balance_ns = clock->balance_ns + gain > 0 ? (int32_t)(clock->balance_ns + gain) : 0;
	if (clock->reason <= TAKT_CLOCK_MANY_SWITCHES)
		clock->reason = gain > 0 ? TAKT_CLOCK_FEW_READS : TAKT_CLOCK_MANY_SWITCHES;
	if (clock->balance_ns >= price_of_watch(clock)) {
		clock->reason = start_watching(clock);
		clock->balance_ns = MAX_SAVINGS;
	}
}

static uint64_t read_unwatched(struct thread_clock *clock)
{
	if (clock->saved_reads >= READS_PER_BOOKING)
		consider_watching(clock);
	uint64_t ns = kernel_ns();
	if (ns - clock->anchor_ns < ANCHOR_LIFE_NS)
		clock->saved_reads++;
	else
		clock->anchor_ns = ns;
	return ns;
}

static uint64_t ticks_in(const struct thread_clock *clock, uint64_t ns)
{
	return (ns << TICK_SCALE_BITS) / clock->tick_scale;
}

/* With no switch between two anchors, counter and kernel must roughly agree, at least at times. */
static void check_counter(struct thread_clock *clock, uint64_t ticks, uint64_t ns)
{
	double expected = (double)(ticks - clock->anchor_ticks) * (double)clock->tick_scale /
			  (double)(1ULL << TICK_SCALE_BITS);
	double actual = (double)(ns - clock->anchor_ns);
	clock->strays = actual < expected * 0.8 || actual > expected * 1.2 ? clock->strays + 1 : 0;
}

static uint64_t read_watched(struct thread_clock *clock)
{
	uint32_t watch = __atomic_load_n(clock->watch, __ATOMIC_RELAXED);
	uint32_t switches = (watch - clock->watch_seen) / WATCH_STEP;
	int64_t balance = clock->balance_ns + (int64_t)clock->saved_reads * READ_SAVES -
			  (int64_t)switches * SWITCH_COSTS - ANCHOR_COSTS;
	if (balance < 0 || clock->strays == MAX_STRAYS) {
		stop_watching(clock, balance >= 0 ? TAKT_CLOCK_UNSTABLE_COUNTER
				     : switches	  ? TAKT_CLOCK_MANY_SWITCHES
						  : TAKT_CLOCK_FEW_READS);
		return kernel_ns();
	}
	clock->balance_ns = balance < MAX_SAVINGS ? (int32_t)balance : MAX_SAVINGS;
	clock->saved_reads = 0;
	clock->watch_seen = watch;

	bool had_anchor = clock->valid_ticks;
	/* Set before the reading, so that a signal handler's later reading can cancel it. */
	clock->valid_ticks = ticks_in(clock, ANCHOR_LIFE_NS);
	uint64_t before = arch_ticks();
	uint64_t ns = kernel_ns();
	uint64_t after = arch_ticks();
	if (had_anchor && !switches)
		check_counter(clock, after, ns);
	clock->anchor_ticks = after;
	clock->anchor_ns = ns;
	if (after - before < clock->quickest_call_ticks)
		clock->quickest_call_ticks = (uint32_t)(after - before);
	if (after - before > clock->quickest_call_ticks + ticks_in(clock, CALL_SLACK_NS))
		clock->valid_ticks = 0;
	return ns;
}

/* Only a thread that has had a watch can be ahead. It stands still until the kernel is level. */
static uint64_t never_back(const struct thread_clock *clock, uint64_t ns)
{
	return clock->fork_epoch && !is_inherited(clock) && ns < clock->last_ns ? clock->last_ns
										: ns;
}

/* Field by field: assigning the whole would clear `in_use` for a moment, and let a handler in. */
static void forget_parent(struct thread_clock *clock)
{
	__atomic_store_n(&open_watches, 0, __ATOMIC_RELAXED);
	clock->watch = NULL;
	clock->last_ns = 0;
	clock->saved_reads = 0;
	clock->balance_ns = 0;
	clock->switches_seen = 0;
	clock->reason = TAKT_CLOCK_FEW_READS;
	clock->fork_epoch = 0;
}

uint64_t takt_clock_read_slowly(void)
{
	struct thread_clock *clock = &takt_thread_clock;
	if (clock->in_use) {
		clock->valid_ticks = 0; /* the next read must not fall short of this one */
		return never_back(clock, kernel_ns());
	}
	clock->in_use = true;
	COMPILER_BARRIER(); /* pairs with a signal handler's test of `in_use` */
	int saved_errno = errno;
	if (is_inherited(clock))
		forget_parent(clock);
	uint64_t ns = never_back(clock, clock->watch ? read_watched(clock) : read_unwatched(clock));
	clock->last_ns = ns;
	errno = saved_errno;
	COMPILER_BARRIER(); /* as above */
	clock->in_use = false;
	return ns;
}

void takt_clock_watch_now(void)
{
	struct thread_clock *clock = &takt_thread_clock;
	takt_clock_read_slowly(); /* forgets a parent's watch */
	if (clock->in_use || clock->watch)
		return;
	clock->in_use = true;
	COMPILER_BARRIER(); /* pairs with a signal handler's test of `in_use` */
	clock->reason = start_watching(clock);
	clock->balance_ns = MAX_SAVINGS;
	COMPILER_BARRIER(); /* as above */
	clock->in_use = false;
}

void takt_clock_assume_cheap_watch(void)
{
	__atomic_store_n(&is_patched_by_others, true, __ATOMIC_RELAXED);
}

uint64_t takt_thread_cpu_ns(void)
{
	return takt_clock_read();
}

enum takt_clock_state takt_thread_clock_state(void)
{
	const struct thread_clock *clock = &takt_thread_clock;
	if (is_inherited(clock))
		return TAKT_CLOCK_FEW_READS;
	if (clock->watch)
		return TAKT_CLOCK_FAST;
	return clock->reason ? clock->reason : TAKT_CLOCK_FEW_READS;
}

const char *takt_clock_state_text(enum takt_clock_state state)
{
	switch (state) {
	case TAKT_CLOCK_FAST:
		return "The clock is read from the cycle counter, without a system call.";
	case TAKT_CLOCK_FEW_READS:
		return "The clock uses the system call: this thread has not read it often enough "
		       "to repay the set-up.";
	case TAKT_CLOCK_MANY_SWITCHES:
		return "The clock uses the system call: this thread is switched so often that the "
		       "fast way would cost more than it saves.";
	case TAKT_CLOCK_NO_PERF_EVENTS:
		return "The clock uses the system call: the kernel lacks or denies perf events. To "
		       "allow them: sudo sysctl kernel.perf_event_paranoid=2";
	case TAKT_CLOCK_LOCKED_MEMORY:
		return "The clock uses the system call: each fast thread locks one page, and the "
		       "limit is reached. Raise 'ulimit -l' or kernel.perf_event_mlock_kb.";
	case TAKT_CLOCK_NO_RESOURCES:
		return "The clock uses the system call: no descriptor, memory or low thread key "
		       "was free, or the kernel is older than 4.14.";
	case TAKT_CLOCK_UNSTABLE_COUNTER:
		return "The clock uses the system call: the cycle counter is missing, forbidden or "
		       "unstable.";
	case TAKT_CLOCK_SECCOMP:
		return "The clock uses the system call: a seccomp filter might kill the program "
		       "for calling perf_event_open. If it does not, set "
		       "TAKT_SECCOMP_ALLOWS_PERF=1.";
	}
	return "Unknown state.";
}
