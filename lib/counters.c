/* Sets of counters, and the threads that are attached to them. */
#include "lib/counters.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "lib/counters_error.h"
#include "lib/counters_reader.h"
#include "lib/fork_epoch.h"

struct takt_counters {
	struct counters_plan plan;
};

/*
 * Ties a thread to a set. Closing the set empties it, but only its thread frees it or uses it
 * again, so a thread needs no lock to look through its own.
 */
struct attachment {
	struct takt_counters *set; /* NULL when empty */
	uint32_t epoch;
	struct counters_reader reader;
	size_t cache_size;
	struct attachment *next_of_thread;
	LIST_ENTRY(attachment) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, attachment) attachments; /* under `lock`, as is emptying one */
static uint32_t swept_epoch;
static pthread_key_t exit_key;
static int setup_error;

static const struct counters_cache no_cache = { .set = &no_cache };
static TAKT_THREAD_LOCAL const struct counters_slot *last_slots = no_cache.slots;
static TAKT_THREAD_LOCAL struct attachment *own;
static TAKT_THREAD_LOCAL bool is_exiting, has_ended;

static struct takt_counters *set_of(const struct attachment *attachment)
{
	return __atomic_load_n(&attachment->set, __ATOMIC_RELAXED);
}

/* In a child, lets go of the parent's events. It frees nothing, so it is safe just after fork(). */
static void sweep(void)
{
	uint32_t epoch = takt_fork_epoch();
	if (epoch == swept_epoch)
		return;
	swept_epoch = epoch;
	for (struct attachment *each = LIST_FIRST(&attachments); each; each = LIST_NEXT(each, link))
		if (each->epoch != epoch) {
			takt_reader_disown(&each->reader);
			__atomic_store_n(&each->set, NULL, __ATOMIC_RELAXED);
		}
}

static void enter(void)
{
	pthread_mutex_lock(&lock);
	sweep();
}

static void leave(void)
{
	pthread_mutex_unlock(&lock);
}

static void leave_in_child(void)
{
	sweep();
	leave();
}

static void empty(struct attachment *attachment)
{
	if (set_of(attachment))
		__atomic_store_n(&attachment->reader.cache->set, NULL, __ATOMIC_RELAXED);
	takt_reader_close(&attachment->reader);
	__atomic_store_n(&attachment->set, NULL, __ATOMIC_RELAXED);
}

/* Frees the calling thread's attachments: all, or the empty ones. Needs the lock. */
static void free_own(bool all)
{
	last_slots = no_cache.slots;
	for (struct attachment **place = &own; *place;) {
		struct attachment *attachment = *place;
		if (!all && set_of(attachment)) {
			place = &attachment->next_of_thread;
			continue;
		}
		*place = attachment->next_of_thread;
		COMPILER_BARRIER(); /* out of a signal handler's sight first */
		LIST_REMOVE(attachment, link);
		empty(attachment);
		munmap(attachment->reader.cache, attachment->cache_size);
		free(attachment);
	}
}

static void on_thread_exit(__attribute__((unused)) void *unused)
{
	/* Waits a round, so that the program's own destructors can still read their totals. */
	if (!is_exiting && pthread_setspecific(exit_key, &own) == 0) {
		is_exiting = true;
		return;
	}
	has_ended = true;
	COMPILER_BARRIER();
	enter();
	free_own(true);
	leave();
}

static void set_up(void)
{
	setup_error = pthread_key_create(&exit_key, on_thread_exit);
	if (!setup_error)
		setup_error = pthread_atfork(enter, leave, leave_in_child);
}

static int fill(struct attachment *attachment, struct takt_counters *set)
{
	size_t size = sizeof(no_cache) + set->plan.event_count * sizeof(*no_cache.slots);
	void *cache = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (cache == MAP_FAILED)
		return takt_fail_for_memory();
	*attachment = (struct attachment){
		.set = set,
		.epoch = takt_fork_epoch(),
		.reader.cache = cache,
		.cache_size = size,
		.next_of_thread = own,
	};
	int result =
		attachment->epoch && madvise(cache, size, MADV_WIPEONFORK) == 0
			? takt_reader_open(&attachment->reader, &set->plan)
			: takt_fail(ENOSYS, "the counters need MADV_WIPEONFORK, of Linux 4.14");
	if (result)
		munmap(cache, size);
	return result;
}

static int attach(struct takt_counters *set)
{
	struct attachment *attachment = malloc(sizeof(*attachment));
	if (!attachment || pthread_setspecific(exit_key, &own)) {
		free(attachment);
		return takt_fail_for_memory();
	}
	int cancel_state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	enter(); /* throughout, so that a child knows of every descriptor that it inherits */
	free_own(false);
	int result = fill(attachment, set);
	if (result) {
		free(attachment);
	} else {
		LIST_INSERT_HEAD(&attachments, attachment, link);
		COMPILER_BARRIER();
		own = attachment;
	}
	leave();
	pthread_setcancelstate(cancel_state, NULL);
	return result;
}

/* The calling thread's reader, or NULL with `result` set. */
static struct counters_reader *reader_of(struct takt_counters *set, int *result)
{
	/* Attaching again would count from zero, and in a signal handler could deadlock. */
	if (has_ended) {
		*result = takt_fail(ESRCH, "the thread is exiting, and its counters are closed");
		return NULL;
	}
	for (struct attachment *each = own; each; each = each->next_of_thread)
		if (set_of(each) == set && takt_fork_epoch_is_current(each->epoch))
			return &each->reader;
	*result = attach(set);
	return *result ? NULL : &own->reader;
}

__attribute__((noinline)) static int read_afresh(struct takt_counters *set, uint64_t *values)
{
	if (set->plan.is_multiplexed)
		return takt_fail(EINVAL, "a multiplexed set's counts mean nothing without times\n"
					 "Read it with takt_counters_read_timed().");
	int result = 0;
	struct counters_reader *reader = reader_of(set, &result);
	if (!reader)
		return result;
	last_slots = reader->cache->slots;
	if (cache_read(last_slots, set, values))
		return 0;
	return takt_reader_read(reader, set, values, NULL);
}

int takt_counters_read(struct takt_counters *counters, uint64_t *values)
{
	if (TAKT_LIKELY(cache_read(last_slots, counters, values)))
		return 0;
	return read_afresh(counters, values);
}

int takt_counters_read_timed(struct takt_counters *counters, struct takt_reading *readings)
{
	int result = 0;
	struct counters_reader *reader = reader_of(counters, &result);
	return reader ? takt_reader_read(reader, counters, NULL, readings) : result;
}

int takt_counters_attach(struct takt_counters *counters)
{
	/* A first read, which touches the pages and fills the cache. */
	struct takt_reading *scratch = calloc(counters->plan.event_count, sizeof(*scratch));
	if (!scratch)
		return takt_fail_for_memory();
	int result = counters->plan.is_multiplexed ? takt_counters_read_timed(counters, scratch)
						   : read_afresh(counters, (uint64_t *)scratch);
	free(scratch);
	return result;
}

int takt_counters_way(struct takt_counters *counters)
{
	int result = takt_counters_attach(counters);
	const struct counters_reader *reader = result ? NULL : reader_of(counters, &result);
	if (!reader)
		return result;
	if (reader->way != TAKT_COUNTERS_REGISTER || reader->used_pages || reader->cache->set)
		return (int)reader->way;
	bool may_be_away = counters->plan.is_hybrid || counters->plan.is_multiplexed;
	return may_be_away ? TAKT_COUNTERS_OTHER_CORE : TAKT_COUNTERS_ACCESS_OFF;
}

static int check_options(const struct takt_counters_opts *opts)
{
	if (opts->size < sizeof(*opts))
		return takt_fail(EINVAL, "the options' size is too small\n"
					 "Set it to sizeof(struct takt_counters_opts).");
	bool is_unknown = opts->flags & ~TAKT_COUNTERS_MULTIPLEX;
	for (size_t i = sizeof(*opts); i < opts->size && !is_unknown; i++)
		is_unknown = ((const char *)opts)[i];
	return is_unknown ? takt_fail(EINVAL, "an option is unknown to this version of libtakt")
			  : 0;
}

static int open_set(struct takt_counters **out, const struct takt_event *events, size_t count,
		    const char *text, const struct takt_counters_opts *opts)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	*out = NULL;
	int result = opts ? check_options(opts) : 0;
	if (result)
		return result;
	pthread_once(&once, set_up);
	if (setup_error)
		return takt_fail(setup_error, "no thread key or fork handler is free");
	struct takt_counters *set = malloc(sizeof(*set));
	if (!set)
		return takt_fail_for_memory();
	result = takt_plan_make(&set->plan, events, count, text,
				opts && (opts->flags & TAKT_COUNTERS_MULTIPLEX));
	if (!result)
		result = takt_counters_attach(set);
	if (result)
		takt_counters_close(set);
	else
		*out = set;
	return result;
}

int takt_counters_open_encoded(struct takt_counters **out, const struct takt_event *events,
			       size_t count, const struct takt_counters_opts *opts)
{
	return open_set(out, events, count, NULL, opts);
}

int takt_counters_open(struct takt_counters **out, const char *events,
		       const struct takt_counters_opts *opts)
{
	*out = NULL;
	struct takt_events parsed = { 0 };
	int result = takt_events_parse(&parsed, events ? events : "");
	if (result)
		takt_fail(-result, "%s", parsed.error);
	else
		result = open_set(out, parsed.items, parsed.count, events, opts);
	takt_events_free(&parsed);
	return result;
}

void takt_counters_close(struct takt_counters *counters)
{
	if (!counters)
		return;
	enter();
	for (struct attachment *each = LIST_FIRST(&attachments); each; each = LIST_NEXT(each, link))
		if (set_of(each) == counters)
			empty(each);
	free_own(false);
	leave();
	takt_plan_free(&counters->plan);
	free(counters);
}

size_t takt_counters_count(const struct takt_counters *counters)
{
	return counters->plan.event_count;
}

const char *takt_counters_name(const struct takt_counters *counters, size_t index)
{
	return index < counters->plan.event_count ? counters->plan.events[index].name : NULL;
}

int takt_counters_user_only(const struct takt_counters *counters)
{
	return counters->plan.is_user_only;
}
