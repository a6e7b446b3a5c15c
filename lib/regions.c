/* Beginning and ending regions. Each thread adds up its own totals, in the shared memory. */
#include <errno.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/counters.h"
#include "lib/region_store.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* A token is the thread's number, and below that a serial number. */
enum {
	SERIAL_BITS = 44
};

enum counting {
	COUNTING_NONE,
	COUNTING_INSIDE, /* from registers: after the clocks, so as not to count them */
	COUNTING_OUTSIDE /* by read(): before the clocks, so as not to time it */
};

struct own_state {
	struct region_thread *thread; /* NULL until attached */
	uint64_t first_token, last_token;
	uint32_t fork_epoch;
	uint32_t skipped; /* open calls that have no frame */
	uint8_t counting;
	bool is_forked; /* so it may end regions that its parent began */
	bool is_busy;	/* a signal handler that finds this set leaves the rest alone */
};

struct instant {
	uint64_t ns, cpu_ns;
};

int takt_regions_on;
static struct takt_counters *counters;
static TAKT_THREAD_LOCAL struct own_state own;

/* Before the program's own constructors, which may hold regions or close descriptors. */
__attribute__((constructor(101))) static void load(void)
{
	int saved_errno = errno;
	takt_regions_on = takt_store_connect();
	errno = saved_errno;
}

static void tell_counter_error(void)
{
	struct region_header *header = takt_store.header;
	const char *text = takt_last_error();
	if (!__atomic_exchange_n(&header->has_error, 1, __ATOMIC_RELAXED))
		memcpy(header->error, text, strnlen(text, sizeof(header->error) - 1));
}

static struct takt_counters *open_counters(void)
{
	struct takt_counters *set = __atomic_load_n(&counters, __ATOMIC_ACQUIRE);
	if (set || takt_counters_open_encoded(&set, takt_store.header->events,
					      takt_store.settings.event_count, NULL) != 0)
		return set;
	if (takt_counters_user_only(set))
		takt_store.header->user_only = true;
	struct takt_counters *winner = NULL;
	if (__atomic_compare_exchange_n(&counters, &winner, set, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return set;
	takt_counters_close(set);
	return winner;
}

static enum counting start_counting(void)
{
	struct takt_counters *set = open_counters();
	int way = set ? takt_counters_way(set) : -1;
	if (way >= 0)
		return way == TAKT_COUNTERS_REGISTER ? COUNTING_INSIDE : COUNTING_OUTSIDE;
	tell_counter_error();
	return COUNTING_NONE;
}

__attribute__((noinline)) static bool attach(void)
{
	int saved_errno = errno;
	if (own.thread) {
		own.is_forked = true;
		own.skipped = 0;
	}
	own.fork_epoch = takt_fork_epoch();
	own.thread = own.fork_epoch ? takt_store_attach() : NULL;
	if (own.thread) {
		uint64_t number =
			__atomic_add_fetch(&takt_store.header->attached, 1, __ATOMIC_RELAXED);
		own.first_token = own.last_token = number << SERIAL_BITS;
		/* The frame below all others, which is never ended. */
		own.thread->top = takt_store_allocate(own.thread, sizeof(struct region_frame));
		own.counting = takt_store.settings.event_count ? start_counting() : COUNTING_NONE;
		takt_clock_assume_cheap_watch();
	}
	errno = saved_errno;
	return own.thread;
}

static ALWAYS_INLINE bool is_attached(void)
{
	return TAKT_LIKELY(own.thread && takt_fork_epoch_is_current(own.fork_epoch));
}

static ALWAYS_INLINE void set_busy(bool is_busy)
{
	COMPILER_BARRIER(); /* both pair with a signal handler's test of `is_busy` */
	own.is_busy = is_busy;
	COMPILER_BARRIER();
}

static ALWAYS_INLINE uint64_t ticks_to_ns(uint64_t ticks)
{
	const struct region_settings *settings = &takt_store.settings;
#ifdef __SIZEOF_INT128__
	return (uint64_t)((unsigned __int128)(ticks - settings->origin) * settings->tick_scale >>
			  TICK_SCALE_BITS);
#else
	return scale_by_halves(ticks - settings->origin, settings->tick_scale);
#endif
}

static ALWAYS_INLINE uint64_t wall_ns(void)
{
	if (TAKT_LIKELY(takt_store.settings.tick_scale))
		return ticks_to_ns(arch_ticks());
	return clock_now_ns(CLOCK_MONOTONIC) - takt_store.settings.origin;
}

/* One counter read serves both clocks. A system call is kept outside the region's wall time. */
static ALWAYS_INLINE struct instant read_clocks(bool is_end)
{
	struct instant now = { 0 };
	uint64_t ticks;
	if (!takt_store.settings.wants_cpu_time) {
		now.ns = wall_ns();
	} else if (TAKT_LIKELY(takt_store.settings.tick_scale &&
			       takt_clock_read_quickly(&now.cpu_ns, &ticks))) {
		now.ns = ticks_to_ns(ticks);
	} else if (is_end) {
		now.ns = wall_ns();
		now.cpu_ns = takt_thread_cpu_ns();
	} else {
		now.cpu_ns = takt_thread_cpu_ns();
		now.ns = wall_ns();
	}
	return now;
}

static bool read_counters(struct region_cell *cell, uint64_t *values)
{
	int saved_errno = errno;
	if (TAKT_LIKELY(takt_counters_read(counters, values) == 0))
		return true;
	tell_counter_error();
	cell->lacks_values = true;
	own.counting = COUNTING_NONE;
	errno = saved_errno;
	return false;
}

static void begin_counts(struct region_frame *frame, struct region_cell *cell)
{
	if (read_counters(cell, frame->value_bases))
		for (uint32_t i = 0; i < takt_store.settings.event_count; i++)
			frame->value_bases[i] -= cell->values[i];
}

static void end_counts(const struct region_frame *frame, struct region_cell *cell)
{
	uint64_t values[REGION_MAX_EVENTS];
	if (!read_counters(cell, values))
		return;
	for (uint32_t i = 0; i < takt_store.settings.event_count; i++) {
		uint64_t total = values[i] - frame->value_bases[i];
		/* An exiting thread's counters are closed, and would start again from zero. */
		if ((int64_t)(total - cell->values[i]) < 0)
			cell->lacks_values = true;
		cell->values[i] = total;
	}
}

/* The address is only a hint: a buffer may hold another name each time. */
static ALWAYS_INLINE region_ref find_cell(struct region_thread *thread, const char *name)
{
	region_ref *recent =
		&thread->recent[(uintptr_t)name * 0x9e3779b97f4a7c15U >> (64 - REGION_RECENT_BITS)];
	const struct region_cell *cell = store_at(*recent);
	if (TAKT_UNLIKELY(!*recent || strcmp(name, store_at(cell->name)) != 0))
		*recent = takt_store_find_cell(thread, name);
	return *recent;
}

static bool add_frame(struct region_thread *thread, struct region_frame *top)
{
	size_t size = sizeof(*top) + takt_store.settings.event_count * sizeof(uint64_t);
	if (top->depth == REGION_MAX_DEPTH || !(top->inner = takt_store_allocate(thread, size)))
		return false;
	struct region_frame *frame = store_at(top->inner);
	frame->outer = thread->top;
	frame->depth = top->depth + 1;
	return true;
}

static ALWAYS_INLINE bool push(const char *name, uint64_t token)
{
	struct region_thread *thread = own.thread;
	struct region_frame *top = store_at(thread->top);
	region_ref ref = find_cell(thread, name ? name : "(null)");
	if (TAKT_UNLIKELY(!ref || (!top->inner && !add_frame(thread, top))))
		return false;
	struct region_cell *cell = store_at(ref);
	struct region_frame *frame = store_at(top->inner);
	frame->cell = ref;
	frame->token = token;
	frame->wall_before = cell->wall_ns;
	frame->cpu_before = cell->cpu_ns;
	frame->inner_ns = 0;
	if (own.counting == COUNTING_OUTSIDE)
		begin_counts(frame, cell);
	struct instant now = read_clocks(false);
	frame->start_ns = now.ns;
	frame->start_cpu_ns = now.cpu_ns;
	__atomic_store_n(&thread->top, top->inner, __ATOMIC_RELEASE);
	if (own.counting == COUNTING_INSIDE)
		begin_counts(frame, cell);
	return true;
}

/* Returns the token of a scoped call, or 0 if it is not counted. */
static ALWAYS_INLINE uint64_t begin(const char *name, bool is_scoped)
{
	uint64_t token = 0;
	bool is_counted = false;
	if (TAKT_LIKELY(!own.is_busy)) {
		set_busy(true);
		if (TAKT_LIKELY((is_attached() || attach()) && !own.skipped)) {
			token = is_scoped ? ++own.last_token : 0;
			is_counted = push(name, token);
		}
		own.skipped += !is_counted && !is_scoped;
		set_busy(false);
	}
	if (TAKT_LIKELY(is_counted))
		return token;
	__atomic_add_fetch(&takt_store.header->uncounted, 1, __ATOMIC_RELAXED);
	return 0;
}

static ALWAYS_INLINE void add_to_histogram(struct region_cell *cell, uint64_t ns)
{
	cell->min_ns = ns < cell->min_ns ? ns : cell->min_ns;
	cell->max_ns = ns > cell->max_ns ? ns : cell->max_ns;
	unsigned bucket = bucket_of(ns);
	region_ref *octave = &cell->octaves[bucket / BUCKETS_PER_OCTAVE];
	if (TAKT_UNLIKELY(!*octave))
		*octave = takt_store_allocate(own.thread, BUCKETS_PER_OCTAVE * sizeof(uint64_t));
	if (TAKT_LIKELY(*octave))
		((uint64_t *)store_at(*octave))[bucket % BUCKETS_PER_OCTAVE]++;
	else
		cell->lacks_buckets = true;
}

static void add_to_trace(struct region_thread *thread, const struct region_frame *frame,
			 uint64_t ns)
{
	struct region_page *page =
		thread->page ? store_at(region_page_at(&takt_store.settings, thread->page - 1))
			     : takt_store_take_page(thread);
	if (!page)
		return; /* the command knows from the totals how many calls it missed */
	uint32_t count = page->count;
	page->slices[count++] = (struct region_slice){ frame->start_ns, ns, frame->cell };
	/* These stores pair with the command's loads, before it reads the slices. */
	__atomic_store_n(&page->count, count, __ATOMIC_RELEASE);
	if (count == REGION_SLICES_PER_PAGE) {
		__atomic_store_n(&takt_store.header->page_states[thread->page - 1],
				 REGION_PAGE_FULL, __ATOMIC_RELEASE);
		thread->page = 0;
	}
}

static ALWAYS_INLINE void pop(struct region_thread *thread, const struct region_frame *frame)
{
	struct region_cell *cell = store_at(frame->cell);
	if (own.counting == COUNTING_INSIDE)
		end_counts(frame, cell);
	struct instant now = read_clocks(true);
	if (own.counting == COUNTING_OUTSIDE)
		end_counts(frame, cell);
	else if (own.counting == COUNTING_NONE)
		cell->lacks_values = true;

	uint64_t ns = now.ns > frame->start_ns ? now.ns - frame->start_ns : 0;
	uint64_t cpu_ns = now.cpu_ns - frame->start_cpu_ns;
	cell->wall_ns = frame->wall_before + ns;
	/* Any excess is the cost of the system calls that read it. */
	cell->cpu_ns = frame->cpu_before + (cpu_ns < ns ? cpu_ns : ns);
	cell->self_ns += ns > frame->inner_ns ? ns - frame->inner_ns : 0;
	((struct region_frame *)store_at(frame->outer))->inner_ns += ns;
	add_to_histogram(cell, ns);
	__atomic_store_n(&cell->calls, cell->calls + 1, __ATOMIC_RELEASE);
	thread->top = frame->outer;
	if (takt_store.settings.page_count)
		add_to_trace(thread, frame, ns);
}

/* Gives up the calls inside a scope that a longjmp() or a missing end left open. */
__attribute__((noinline)) static struct region_frame *unwind_to(uint64_t token)
{
	if (token <= own.first_token || token > own.last_token)
		return NULL; /* from before a fork, or from another thread */
	struct region_frame *wanted = store_at(own.thread->top);
	while (wanted->depth && (!wanted->token || wanted->token > token))
		wanted = store_at(wanted->outer);
	if (wanted->token != token)
		return NULL;
	for (struct region_frame *frame; (frame = store_at(own.thread->top)) != wanted;) {
		((struct region_cell *)store_at(frame->cell))->abandoned++;
		((struct region_frame *)store_at(frame->outer))->inner_ns += frame->inner_ns;
		own.thread->top = frame->outer;
	}
	return wanted;
}

void takt_region_leave(uint64_t token)
{
	if (own.is_busy || !takt_regions_on)
		return;
	set_busy(true);
	if (TAKT_UNLIKELY(own.skipped && !token)) {
		own.skipped--;
	} else if (is_attached()) {
		struct region_frame *frame = store_at(own.thread->top);
		own.skipped = 0;
		if (TAKT_UNLIKELY(frame->token != token || !frame->depth))
			frame = unwind_to(token);
		if (TAKT_LIKELY(frame))
			pop(own.thread, frame);
		else if (!token && !own.is_forked)
			__atomic_add_fetch(&takt_store.header->stray_ends, 1, __ATOMIC_RELAXED);
	} else if (!token && !own.thread) {
		__atomic_add_fetch(&takt_store.header->stray_ends, 1, __ATOMIC_RELAXED);
	}
	set_busy(false);
}

uint64_t takt_region_enter(const char *name)
{
	return takt_regions_on ? begin(name, true) : 0;
}

void(takt_region_begin)(const char *name)
{
	if (takt_regions_on)
		begin(name, false);
}

void(takt_region_end)(void)
{
	takt_region_leave(0);
}

int takt_region_attach(void)
{
	if (!takt_regions_on)
		return 0;
	if (own.is_busy)
		return -EBUSY;
	set_busy(true);
	bool has_memory = is_attached() || attach();
	if (has_memory) {
		takt_store_reserve(own.thread);
		if (takt_store.settings.wants_cpu_time)
			takt_clock_watch_now();
		wall_ns(); /* maps the kernel's time page, if that is used */
	}
	set_busy(false);
	return has_memory ? 0 : -ENOMEM;
}
