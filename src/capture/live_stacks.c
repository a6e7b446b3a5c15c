#include "capture/live_stacks.h"

#include <pthread.h>
#include <stdatomic.h>

#include "capture/live_spaces.h"
#include "capture/stack_samples.h"

enum {
	MOST_WAITING_BYTES = 64 << 20
};

struct waiting_record {
	uint64_t time, number;
	const uint8_t *bytes;
};

typedef VEC(struct buffer) pass_list;

struct live_stacks {
	struct stack_events events;
	atomic_size_t waiting_bytes;

	/* The recorder's. */
	struct buffer pass, skipped;
	uint64_t skipped_count;
	pthread_t thread;
	bool is_running;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	pass_list passes;
	struct buffer finished;
	uint64_t passes_finished;
	bool is_closing;

	/* The thread's. */
	struct live_spaces *spaces;
	VEC(struct waiting_record) waiting;
	struct buffer previous_pass, unwound;
	uint64_t latest_time, records_seen, passes_seen;
};

static void unwind_or_apply(struct live_stacks *live, const uint8_t *record)
{
	const struct stack_event *event = stack_event_of(&live->events, record);
	struct sample sample;
	if (!event) {
		live_spaces_apply(live->spaces, record);
	} else if (sample_parse(&event->event, record, &sample)) {
		struct words user = { 0 };
		bool is_whole =
			can_unwind(&sample) && live_spaces_unwind(live->spaces, &sample, &user);
		put_plain_sample(&live->unwound, event, record, &sample, user, is_whole);
	}
}

/* All events have the time in the same place, and the first one makes the other records. */
static uint64_t time_of(const struct live_stacks *live, const uint8_t *record)
{
	const struct event *first = &live->events.items[0].event;
	if (record_header(record).type == PERF_RECORD_SAMPLE)
		return load_u64(record + sample_offsets_of(&first->attr).time);
	struct sample trailer;
	sample_parse_trailer(first, record, &trailer);
	return trailer.time;
}

static int compare_records(const void *left, const void *right)
{
	const struct waiting_record *a = left;
	const struct waiting_record *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->number, b->number);
}

/*
 * A sample's mapping may be in a ring that was emptied just before it got there. One pass later,
 * all that is older than the sample has arrived. So each pass completes the one before.
 */
static void work_on_pass(struct live_stacks *live, struct buffer pass)
{
	uint64_t settled = live->latest_time;
	for (size_t at = 0; at < pass.size;) {
		const uint8_t *record = (const uint8_t *)pass.data + at;
		uint64_t time = time_of(live, record);
		VEC_PUSH(&live->waiting,
			 (struct waiting_record){ time, live->records_seen++, record });
		live->latest_time = MAX(live->latest_time, time);
		at += record_header(record).size;
	}
	VEC_SORT(&live->waiting, compare_records);
	size_t left = 0;
	VEC_FOR_EACH(record, &live->waiting) {
		if (record->time <= settled)
			unwind_or_apply(live, record->bytes);
		else
			live->waiting.items[left++] = *record;
	}
	live->waiting.count = left;
	live->waiting_bytes -= live->previous_pass.size;
	buffer_free(&live->previous_pass);
	live->previous_pass = pass;

	pthread_mutex_lock(&live->lock);
	buffer_add(&live->finished, live->unwound.data, live->unwound.size);
	live->passes_finished = live->passes_seen++;
	pthread_mutex_unlock(&live->lock);
	live->unwound.size = 0;
}

static void *work(void *argument)
{
	struct live_stacks *live = argument;
	for (bool is_closing = false; !is_closing;) {
		pthread_mutex_lock(&live->lock);
		while (!live->passes.count && !live->is_closing)
			pthread_cond_wait(&live->changed, &live->lock);
		pass_list passes = live->passes;
		live->passes = (pass_list){ 0 };
		is_closing = live->is_closing;
		pthread_mutex_unlock(&live->lock);
		VEC_FOR_EACH(pass, &passes)
			work_on_pass(live, *pass);
		VEC_FREE(&passes);
	}
	return NULL;
}

struct live_stacks *live_stacks_new(const struct sampler *sampler, struct file_source files)
{
	bool is_needed = false;
	for (size_t i = 0; i < sampler->events.count; i++)
		is_needed |= is_unwound_live(&sampler->events.items[i].attr);
	if (!is_needed)
		return NULL;
	struct live_stacks *live = xcalloc(1, sizeof(*live));
	stack_events_init(&live->events, sampler);
	live->spaces = live_spaces_new(files);
	live->is_running = pthread_create(&live->thread, NULL, work, live) == 0;
	return live;
}

void live_stacks_take(const struct live_stacks *live, struct ring *ring, struct buffer *out)
{
	take_trimmed(&live->events, ring, out);
}

/* The sample itself is kept, so that shares of time stay right. */
static void skip_unwinding(struct live_stacks *live, const struct stack_event *event,
			   const uint8_t *record)
{
	struct sample sample;
	if (!sample_parse(&event->event, record, &sample))
		return;
	const uint64_t leaf[] = { (uint64_t)PERF_CONTEXT_USER, sample.ip };
	bool is_user = (sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	put_plain_sample(&live->skipped, event, record, &sample,
			 (struct words){ (const uint8_t *)leaf, is_user ? COUNT_OF(leaf) : 0 },
			 false);
	live->skipped_count += can_unwind(&sample);
}

void live_stacks_divert(struct live_stacks *live, struct buffer *records)
{
	size_t kept = 0;
	for (size_t at = 0; at < records->size;) {
		const uint8_t *record = (const uint8_t *)records->data + at;
		struct perf_event_header header = record_header(record);
		const struct stack_event *event = stack_event_of(&live->events, record);
		if (event && live->waiting_bytes + live->pass.size > MOST_WAITING_BYTES)
			skip_unwinding(live, event, record);
		else if (event || changes_spaces(header.type))
			buffer_add(&live->pass, record, header.size);
		if (!event) {
			memmove(records->data + kept, record, header.size);
			kept += header.size;
		}
		at += header.size;
	}
	records->size = kept;
}

static void hand_over(struct live_stacks *live, bool is_last)
{
	live->waiting_bytes += live->pass.size;
	pthread_mutex_lock(&live->lock);
	VEC_PUSH(&live->passes, live->pass);
	live->is_closing = is_last;
	pthread_mutex_unlock(&live->lock);
	pthread_cond_signal(&live->changed);
	live->pass = (struct buffer){ 0 };
}

void live_stacks_end_pass(struct live_stacks *live, bool is_last)
{
	hand_over(live, false);
	if (is_last)
		hand_over(live, true);
	if (!live->is_running) { /* no thread was to be had */
		live->is_closing = true;
		work(live);
	} else if (is_last) {
		pthread_join(live->thread, NULL);
		live->is_running = false;
	}
}

uint64_t live_stacks_collect(struct live_stacks *live, struct buffer *out)
{
	buffer_add(out, live->skipped.data, live->skipped.size);
	live->skipped.size = 0;
	pthread_mutex_lock(&live->lock);
	buffer_add(out, live->finished.data, live->finished.size);
	live->finished.size = 0;
	uint64_t passes = live->passes_finished;
	pthread_mutex_unlock(&live->lock);
	return passes;
}

uint64_t live_stacks_skipped(const struct live_stacks *live)
{
	return live->skipped_count;
}

void live_stacks_free(struct live_stacks *live)
{
	if (!live)
		return;
	if (live->is_running)
		live_stacks_end_pass(live, true);
	live_spaces_free(live->spaces);
	stack_events_free(&live->events);
	VEC_FREE(&live->waiting);
	buffer_free(&live->pass);
	buffer_free(&live->skipped);
	buffer_free(&live->finished);
	buffer_free(&live->previous_pass);
	buffer_free(&live->unwound);
	free(live);
}
