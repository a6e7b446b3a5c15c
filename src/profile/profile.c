#include "profile/profile.h"

#include <stdatomic.h>

#include "base/map.h"
#include "base/parallel.h"
#include "perfdata/visit.h"
#include "profile/stack_builder.h"

/* Roughly, with the hash tables. */
enum {
	ENTRY_BYTES = 72,
	NODE_BYTES = 16,
	BYTES_PER_REPORT = 64 << 10,
};

struct weight {
	uint64_t samples, period;
};

struct event_tally {
	struct entry_table table;
	struct weight unfiltered;
	struct weight out_of_scope; /* the rest of the recording */
};

/* One worker's share of the sums. */
struct tally {
	_Alignas(CACHE_LINE) struct resolver *resolver;
	struct event_tally **events; /* each is NULL until it has a sample */
	struct stack_builder stacks;
	uint64_t truncated_stacks;
	size_t new_bytes; /* that the builder has not been told of */

	struct intern_table own_tasks; /* spares the lock on the shared ones */
	VEC(uint32_t) task_numbers;
	struct profile_task last_task;
	uint32_t last_task_number;
};

struct builder {
	struct tally tallies[MAX_WORKERS];
	const struct profile_options *options;
	struct profile *profile;
	size_t event_count;

	_Alignas(CACHE_LINE) atomic_size_t bytes;
	pthread_mutex_t task_lock;
	struct intern_table tasks;
	VEC(bool) task_is_shared; /* between workers */
};

static void tally_free(struct tally *tally, size_t event_count)
{
	resolver_free(tally->resolver);
	for (size_t i = 0; tally->events && i < event_count; i++) {
		if (tally->events[i])
			entry_table_free(&tally->events[i]->table);
		free(tally->events[i]);
	}
	free(tally->events);
	stack_builder_free(&tally->stacks);
	intern_free(&tally->own_tasks);
	VEC_FREE(&tally->task_numbers);
	*tally = (struct tally){ 0 };
}

static void builder_free(struct builder *builder)
{
	for (size_t i = 0; i < MAX_WORKERS; i++)
		tally_free(&builder->tallies[i], builder->event_count);
	intern_free(&builder->tasks);
	VEC_FREE(&builder->task_is_shared);
}

static uint32_t number_task(struct builder *builder, struct tally *tally,
			    const struct profile_task *task)
{
	const size_t size = sizeof(*task); /* it has no padding */
	uint32_t own = intern(&tally->own_tasks, task, size);
	if (own == tally->task_numbers.count) {
		pthread_mutex_lock(&builder->task_lock);
		uint32_t shared = intern(&builder->tasks, task, size);
		if (shared == builder->profile->tasks.count) {
			VEC_PUSH(&builder->profile->tasks, *task);
			VEC_PUSH(&builder->task_is_shared, false);
		} else {
			builder->task_is_shared.items[shared] = true;
		}
		pthread_mutex_unlock(&builder->task_lock);
		VEC_PUSH(&tally->task_numbers, shared);
	}
	return tally->task_numbers.items[own];
}

static uint32_t find_task(struct builder *builder, struct tally *tally, const struct sample *sample,
			  const char *comm)
{
	const struct profile_options *options = builder->options;
	struct profile_task task = {
		options->by_comm ? comm : NULL,
		options->by_pid ? sample->pid : NO_ID,
		/* A thread without a name is known by its id. */
		options->by_tid || (options->by_comm && !comm) ? sample->tid : NO_ID,
		options->by_cpu ? sample->cpu : NO_ID,
		options->most_slices ? time_slices_find(&builder->profile->slices, sample->time)
				     : 0,
	};
	const struct profile_task *last = &tally->last_task;
	if (!tally->task_numbers.count || task.comm != last->comm || task.pid != last->pid ||
	    task.tid != last->tid || task.cpu != last->cpu || task.slice != last->slice) {
		tally->last_task = task;
		tally->last_task_number = number_task(builder, tally, &tally->last_task);
	}
	return tally->last_task_number;
}

static void add_weight(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static inline struct event_tally *tally_of_event(struct tally *tally, size_t event)
{
	if (UNLIKELY(!tally->events[event]))
		tally->events[event] = xcalloc(1, sizeof(struct event_tally));
	return tally->events[event];
}

static void note_growth(struct builder *builder, struct tally *tally, size_t bytes)
{
	tally->new_bytes += bytes;
	if (tally->new_bytes < BYTES_PER_REPORT)
		return;
	builder->bytes += tally->new_bytes;
	tally->new_bytes = 0;
}

static bool is_abandoned(void *context)
{
	const struct builder *builder = context;
	const struct profile_options *options = builder->options;
	return builder->bytes > options->most_bytes ||
	       (options->is_unwanted && *options->is_unwanted);
}

static void add_sample(void *context, unsigned worker, const struct sample *sample)
{
	struct builder *builder = context;
	const struct profile_options *options = builder->options;
	struct tally *tally = &builder->tallies[worker];
	struct event_tally *sums = tally_of_event(tally, sample->event->index);
	add_weight(resolver_is_in_scope(tally->resolver, sample) ? &sums->unfiltered
								 : &sums->out_of_scope,
		   (struct weight){ 1, sample->period });
	struct resolved_sample resolved;
	if (!resolver_accept(tally->resolver, sample, &resolved))
		return;

	size_t entries = sums->table.entries.count;
	size_t nodes = tally->stacks.table.nodes.count;
	struct profile_entry *entry = entry_table_next(&sums->table);
	*entry = (struct profile_entry){
		.leaf = resolved.leaf.frame,
		.self = resolved.leaf.frame,
		.task = find_task(builder, tally, sample, resolved.comm),
		.offset = options->by_offset ? resolved.leaf.offset : 0,
		.samples = 1,
		.period = sample->period,
		.period_squares = (double)sample->period * (double)sample->period,
	};
	if (options->with_stacks && (sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)) {
		resolver_add_stack(tally->resolver, sample, &resolved);
		tally->truncated_stacks += resolved.truncated;
		stack_builder_add(&tally->stacks, &resolved,
				  resolved.truncated && options->marks_truncation, entry);
	}
	if (options->most_bytes)
		note_growth(builder, tally,
			    (sums->table.entries.count - entries) * ENTRY_BYTES +
				    (tally->stacks.table.nodes.count - nodes) * NODE_BYTES);
}

/* The entries of a task that only one worker met have no likes to look for. */
static void merge_entries(const struct builder *builder, struct entry_table *sum,
			  struct entry_table *other, struct stack_copier *stacks)
{
	entry_table_flush(other);
	hash_index_free(&other->index);
	VEC_RESERVE(&sum->entries, sum->entries.count + other->entries.count);
	VEC_FOR_EACH(entry, &other->entries) {
		entry->callers = stack_copy(stacks, entry->callers);
		if (builder->task_is_shared.items[entry->task])
			*entry_table_next(sum) = *entry;
		else
			VEC_PUSH(&sum->entries, *entry);
	}
	entry_table_free(other);
}

static void merge_tally(struct builder *builder, struct tally *other)
{
	struct tally *sum = &builder->tallies[0];
	stack_table_seal(&other->stacks.table);
	AUTO(stack_copier_free)
	struct stack_copier stacks =
		stack_copier_start(&sum->stacks.table, &other->stacks.table, NULL);
	for (size_t event = 0; event < builder->event_count; event++) {
		struct event_tally *more = other->events[event];
		if (!more)
			continue;
		struct event_tally *sums = tally_of_event(sum, event);
		merge_entries(builder, &sums->table, &more->table, &stacks);
		add_weight(&sums->unfiltered, more->unfiltered);
		add_weight(&sums->out_of_scope, more->out_of_scope);
	}
	sum->truncated_stacks += other->truncated_stacks;
	tally_free(other, builder->event_count);
}

static struct event_profile start_event(const struct recording *recording,
					const struct event *event, struct weight unfiltered)
{
	/* A group's members may have no samples of their own, and share their leader's. */
	const struct event *sampler =
		event->sample_records ? event : &recording->events.items[event->leader];
	struct event_profile result = { event, .unfiltered_samples = unfiltered.samples,
					.unfiltered_period = unfiltered.period,
					.has_stacks =
						sampler->attr.sample_type & PERF_SAMPLE_CALLCHAIN };
	bool has_period = !sampler->attr.freq ||
			  (sampler->attr.sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ));
	if (has_period && event_is_clock(event)) {
		result.time_basis = TIME_MEASURED;
		result.ns_per_period = 1;
	} else if (has_period && event->cycles_per_ns > 0) {
		result.time_basis = TIME_ESTIMATED;
		result.ns_per_period = 1 / event->cycles_per_ns;
	}
	return result;
}

static void add_event(struct profile *profile, const struct event *event, struct event_tally *sums)
{
	const struct replay *replay = profile->replay;
	struct quality *quality = &profile->quality;
	struct event_profile result = start_event(replay->recording, event, sums->unfiltered);
	entry_table_flush(&sums->table);
	result.entries = sums->table.entries;
	sums->table.entries = (entry_list){ 0 };
	VEC_FOR_EACH(entry, &result.entries) {
		result.samples += entry->samples;
		result.period += entry->period;
		bool has_name = frame_has_name(frame_table_at(replay->frames, entry->self));
		quality->unresolved_samples += has_name ? 0 : entry->samples;
	}
	quality->samples += result.samples;
	struct weight all = sums->unfiltered;
	add_weight(&all, sums->out_of_scope);
	if (result.time_basis != TIME_UNKNOWN)
		quality_describe_coverage(quality, event, all.samples,
					  (double)all.period * result.ns_per_period);
	VEC_PUSH(&profile->events, result);
}

static void fill_profile(struct profile *profile, struct tally *sum)
{
	VEC_FOR_EACH(event, &profile->replay->recording->events) {
		struct event_tally *sums = tally_of_event(sum, event->index);
		if (sums->unfiltered.samples || !event_is_dummy(event))
			add_event(profile, event, sums);
	}
	profile->stacks = sum->stacks.table;
	sum->stacks.table = (struct stack_table){ 0 };
	stack_table_seal(&profile->stacks);
	profile->quality.has_resolved = true;
	profile->quality.truncated_stacks = sum->truncated_stacks;
	quality_describe_recording(&profile->quality, profile->replay);
}

static struct error *start_tally(const struct builder *builder, struct tally *tally)
{
	const struct profile_options *options = builder->options;
	const struct replay *replay = builder->profile->replay;
	TRY(resolver_new(&tally->resolver, replay, &options->filter));
	if (options->by_line)
		resolver_keep_lines(tally->resolver);
	if (options->with_stacks && options->with_inlines)
		resolver_keep_inlines(tally->resolver);
	tally->events = xcalloc(builder->event_count, sizeof(struct event_tally *));
	tally->stacks =
		(struct stack_builder){ tally->resolver, replay->frames, options->by_instruction };
	return NULL;
}

struct error *profile_build(struct profile *out, const struct replay *replay,
			    const struct profile_options *options)
{
	const struct recording *recording = replay->recording;
	*out = (struct profile){ replay, .duration_ns = recording->totals.last_time -
							recording->totals.first_time };
	AUTO(builder_free)
	struct builder builder = { .options = options,
				   out,
				   recording->events.count,
				   .task_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP };
	if (options->most_slices)
		TRY(time_slices_choose(&out->slices, options->most_slices, options->filter.time,
				       recording));
	unsigned workers = visit_workers(recording);
	for (unsigned i = 0; i < workers; i++)
		TRY(start_tally(&builder, &builder.tallies[i]));
	TRY(visit_in_any_order(recording, &(struct sample_visitor){ add_sample, .context = &builder,
								    .is_done = is_abandoned }));
	out->is_abandoned = is_abandoned(&builder);
	if (out->is_abandoned)
		return NULL;

	for (unsigned i = 1; i < workers; i++)
		merge_tally(&builder, &builder.tallies[i]);
	fill_profile(out, &builder.tallies[0]);
	out->quality.has_read_stacks = options->with_stacks;
	return NULL;
}

void profile_free(struct profile *profile)
{
	VEC_FOR_EACH(event, &profile->events)
		VEC_FREE(&event->entries);
	VEC_FREE(&profile->events);
	VEC_FREE(&profile->tasks);
	quality_free(&profile->quality);
	stack_table_free(&profile->stacks);
}
