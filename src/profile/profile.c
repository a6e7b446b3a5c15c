#include "profile/profile.h"

#include <stdatomic.h>

#include "base/map.h"
#include "base/parallel.h"
#include "perfdata/visit.h"
#include "profile/resolver.h"

/* An entry's key is these words, then its stack if it has one, and then its offset if that is
 * wanted. */
enum {
	KEY_EVENT,
	KEY_TASK,
	KEY_SELF,
	KEY_FRAMES
};

enum {
	OFFSET_WORDS = 2,
	MERGE_BATCH = 16,
	ENTRY_BYTES = 128, /* all that an entry takes beside its key, roughly */
	RECENT_SLOTS = 1 << 13
};

struct weight {
	uint64_t samples, period;
	double squares;
};

/* Sums for a key without a stack, kept here for as long as no other key wants the slot. */
struct recent {
	uint32_t key[KEY_FRAMES];
	uint32_t samples;
	uint64_t period;
	double squares;
};

/* A key whose slot is on its way from memory, while the next sample is resolved. */
struct pending {
	frame_list key;
	uint32_t hash;
	struct weight weight;
};

/* One worker's share of the sums. */
struct tally {
	_Alignas(CACHE_LINE) struct resolver *resolver;
	struct intern_table keys;
	VEC(struct weight) weights; /* by key */
	struct recent *recent;
	struct weight *unfiltered;   /* by event */
	struct weight *out_of_scope; /* the rest of the recording */
	uint64_t truncated_stacks;

	frame_list key;
	struct pending pending;
	struct intern_table own_tasks; /* spares the lock on the shared ones */
	VEC(uint32_t) task_numbers;
	struct profile_task last_task;
	uint32_t last_task_number;
};

struct builder {
	struct tally tallies[MAX_WORKERS];
	const struct profile_options *options;
	struct profile *profile;
	pthread_mutex_t task_lock;
	struct intern_table tasks;
	atomic_size_t bytes;
};

static void tally_free(struct tally *tally)
{
	resolver_free(tally->resolver);
	intern_free(&tally->keys);
	VEC_FREE(&tally->weights);
	free(tally->recent);
	free(tally->unfiltered);
	free(tally->out_of_scope);
	VEC_FREE(&tally->key);
	VEC_FREE(&tally->pending.key);
	intern_free(&tally->own_tasks);
	VEC_FREE(&tally->task_numbers);
	*tally = (struct tally){ 0 };
}

static void builder_free(struct builder *builder)
{
	for (size_t i = 0; i < MAX_WORKERS; i++)
		tally_free(&builder->tallies[i]);
	intern_free(&builder->tasks);
}

static uint32_t number_task(struct builder *builder, struct tally *tally,
			    const struct profile_task *task)
{
	const size_t size = sizeof(*task); /* it has no padding */
	uint32_t own = intern(&tally->own_tasks, task, size);
	if (own == tally->task_numbers.count) {
		pthread_mutex_lock(&builder->task_lock);
		uint32_t shared = intern(&builder->tasks, task, size);
		if (shared == builder->profile->tasks.count)
			VEC_PUSH(&builder->profile->tasks, *task);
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
	sum->squares += more.squares;
}

static void add_to_key(struct tally *tally, const void *key, size_t size, uint32_t hash,
		       struct weight weight)
{
	uint32_t number = intern_prepared(&tally->keys, key, size, hash);
	if (number == tally->weights.count)
		VEC_PUSH(&tally->weights, weight);
	else
		add_weight(&tally->weights.items[number], weight);
}

static void flush_pending(struct tally *tally, const struct pending *pending)
{
	if (pending->weight.samples)
		add_to_key(tally, pending->key.items, pending->key.count * sizeof(frame_id),
			   pending->hash, pending->weight);
}

static void add_built_key(struct tally *tally, struct weight weight)
{
	struct pending built = { tally->key,
				 intern_prepare(&tally->keys, tally->key.items,
						tally->key.count * sizeof(frame_id)),
				 weight };
	flush_pending(tally, &tally->pending);
	tally->key = tally->pending.key;
	tally->pending = built;
}

static void flush_recent(struct tally *tally, struct recent *slot)
{
	if (slot->samples)
		add_to_key(tally, slot->key, sizeof(slot->key),
			   intern_prepare(&tally->keys, slot->key, sizeof(slot->key)),
			   (struct weight){ slot->samples, slot->period, slot->squares });
}

static void add_without_callers(struct tally *tally, uint32_t event, uint32_t task, frame_id frame,
				uint64_t period)
{
	/* Frame ids are dense, so the functions of one task rarely collide. */
	struct recent *slot =
		&tally->recent[(frame + hash_u64(pair_key(event, task))) % RECENT_SLOTS];
	if (slot->key[KEY_EVENT] != event || slot->key[KEY_TASK] != task ||
	    slot->key[KEY_SELF] != frame || slot->samples == UINT32_MAX) {
		flush_recent(tally, slot);
		*slot = (struct recent){ { event, task, frame } };
	}
	slot->samples++;
	slot->period += period;
	slot->squares += (double)period * (double)period;
}

static bool is_same_function(const struct frame_table *frames, frame_id a, frame_id b)
{
	return a == b ||
	       frame_key(frame_table_at(frames, a)) == frame_key(frame_table_at(frames, b));
}

static void add_stack_to_key(struct tally *tally, const struct frame_table *frames,
			     const struct resolved_sample *resolved)
{
	/* The chain starts with the sampled function, unless skid or a filter moved it. */
	resolver_expand(tally->resolver, &resolved->leaf, &tally->key);
	for (uint32_t i = resolved->depth &&
			  is_same_function(frames, resolved->stack[0].frame, resolved->leaf.frame);
	     i < resolved->depth; i++)
		resolver_expand(tally->resolver, &resolved->stack[i], &tally->key);
}

static void add_sample(void *context, unsigned worker, const struct sample *sample)
{
	struct builder *builder = context;
	if (builder->bytes > builder->options->most_bytes)
		return;
	struct tally *tally = &builder->tallies[worker];
	struct weight weight = { 1, sample->period,
				 (double)sample->period * (double)sample->period };
	if (resolver_is_in_scope(tally->resolver, sample))
		add_weight(&tally->unfiltered[sample->event->index], weight);
	else
		add_weight(&tally->out_of_scope[sample->event->index], weight);

	struct resolved_sample resolved;
	if (!resolver_accept(tally->resolver, sample, &resolved))
		return;
	if (builder->options->with_stacks &&
	    (sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)) {
		resolver_add_stack(tally->resolver, sample, &resolved);
		tally->truncated_stacks += resolved.truncated;
	}

	uint32_t task = find_task(builder, tally, sample, resolved.comm);
	bool is_marked = resolved.truncated && builder->options->marks_truncation;
	bool has_stack = resolved.depth || is_marked;
	if (!has_stack && !builder->options->by_offset) {
		add_without_callers(tally, sample->event->index, task, resolved.leaf.frame,
				    sample->period);
		return;
	}
	frame_list *key = &tally->key;
	VEC_RESERVE(key, KEY_FRAMES);
	key->items[KEY_EVENT] = sample->event->index;
	key->items[KEY_TASK] = task;
	key->items[KEY_SELF] = resolved.leaf.frame;
	key->count = KEY_FRAMES;
	if (has_stack)
		add_stack_to_key(tally, builder->profile->replay->frames, &resolved);
	if (is_marked)
		VEC_PUSH(key, resolver_truncation(tally->resolver));
	if (builder->options->by_offset) {
		VEC_RESERVE(key, key->count + OFFSET_WORDS);
		memcpy(key->items + key->count, &resolved.leaf.offset,
		       sizeof(resolved.leaf.offset));
		key->count += OFFSET_WORDS;
	}
	/* A new key shows a sample later, so this one's size stands in for it. */
	size_t bytes = key->count * sizeof(*key->items) + ENTRY_BYTES;
	size_t known = tally->weights.count;
	add_built_key(tally, weight);
	if (builder->options->most_bytes && tally->weights.count > known)
		builder->bytes += bytes;
}

static void merge_tally(struct tally *sum, struct tally *other, size_t event_count)
{
	const struct intern_table *keys = &other->keys;
	for (uint32_t first = 0; first < keys->keys.count; first += MERGE_BATCH) {
		uint32_t hashes[MERGE_BATCH];
		uint32_t end = (uint32_t)MIN(first + MERGE_BATCH, keys->keys.count);
		for (uint32_t i = first; i < end; i++)
			hashes[i - first] = intern_prepare(&sum->keys, intern_key(keys, i),
							   intern_key_size(keys, i));
		for (uint32_t i = first; i < end; i++)
			add_to_key(sum, intern_key(keys, i), intern_key_size(keys, i),
				   hashes[i - first], other->weights.items[i]);
	}
	for (size_t event = 0; event < event_count; event++) {
		add_weight(&sum->unfiltered[event], other->unfiltered[event]);
		add_weight(&sum->out_of_scope[event], other->out_of_scope[event]);
	}
	sum->truncated_stacks += other->truncated_stacks;
	tally_free(other);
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

static void fill_events(struct profile *profile, struct tally *sum, bool by_offset)
{
	const struct replay *replay = profile->replay;
	const struct recording *recording = replay->recording;
	AUTO_FREE size_t *places = xcalloc(recording->events.count, sizeof(*places));
	VEC_FOR_EACH(event, &recording->events) {
		struct weight unfiltered = sum->unfiltered[event->index];
		places[event->index] = profile->events.count;
		if (unfiltered.samples || !event_is_dummy(event))
			VEC_PUSH(&profile->events, start_event(recording, event, unfiltered));
	}
	for (uint32_t i = 0; i < sum->weights.count; i++) {
		const uint32_t *key = intern_key(&sum->keys, i);
		struct weight weight = sum->weights.items[i];
		uint32_t depth = (uint32_t)(intern_key_size(&sum->keys, i) / sizeof(*key)) -
				 KEY_FRAMES - (by_offset ? OFFSET_WORDS : 0);
		uint64_t offset = by_offset ? load_u64(key + KEY_FRAMES + depth) : 0;
		const frame_id *frames = key + (depth ? KEY_FRAMES : KEY_SELF);
		depth = MAX(depth, 1);
		bool is_truncated =
			frame_table_at(replay->frames, frames[depth - 1])->is_truncation;
		struct event_profile *event = &profile->events.items[places[key[KEY_EVENT]]];
		VEC_PUSH(&event->entries,
			 (struct profile_entry){ frames, depth, key[KEY_TASK], key[KEY_SELF],
						 is_truncated, weight.samples, weight.period,
						 offset, weight.squares });
		event->samples += weight.samples;
		event->period += weight.period;
		profile->quality.samples += weight.samples;
		if (!frame_has_name(frame_table_at(replay->frames, key[KEY_SELF])))
			profile->quality.unresolved_samples += weight.samples;
	}
	profile->quality.has_resolved = true;
	profile->quality.truncated_stacks = sum->truncated_stacks;
	profile->storage = sum->keys.storage;
	sum->keys.storage = (struct arena){ 0 };
}

static void describe_coverage(struct profile *profile, const struct tally *sum)
{
	VEC_FOR_EACH(event, &profile->events) {
		struct weight all = sum->unfiltered[event->event->index];
		add_weight(&all, sum->out_of_scope[event->event->index]);
		if (event->time_basis != TIME_UNKNOWN)
			quality_describe_coverage(&profile->quality, event->event, all.samples,
						  (double)all.period * event->ns_per_period);
	}
}

struct error *profile_build(struct profile *out, const struct replay *replay,
			    const struct profile_options *options)
{
	const struct recording *recording = replay->recording;
	*out = (struct profile){ replay, .duration_ns = recording->totals.last_time -
							recording->totals.first_time };
	AUTO(builder_free)
	struct builder builder = { .options = options, out, PTHREAD_MUTEX_INITIALIZER };
	if (options->most_slices)
		TRY(time_slices_choose(&out->slices, options->most_slices, options->filter.time,
				       recording));
	unsigned workers = visit_workers(recording);
	for (unsigned i = 0; i < workers; i++) {
		TRY(resolver_new(&builder.tallies[i].resolver, replay, &options->filter));
		if (options->by_instruction)
			resolver_keep_offsets(builder.tallies[i].resolver);
		if (options->by_line)
			resolver_keep_lines(builder.tallies[i].resolver);
		if (options->with_stacks && options->with_inlines)
			resolver_keep_inlines(builder.tallies[i].resolver);
		builder.tallies[i].recent = xcalloc_touched(RECENT_SLOTS, sizeof(struct recent));
		builder.tallies[i].unfiltered =
			xcalloc(recording->events.count + CACHE_LINE, sizeof(struct weight));
		builder.tallies[i].out_of_scope =
			xcalloc(recording->events.count + CACHE_LINE, sizeof(struct weight));
	}
	TRY(visit_in_any_order(recording,
			       &(struct sample_visitor){ add_sample, .context = &builder }));
	out->is_too_large = builder.bytes > options->most_bytes;
	if (out->is_too_large)
		return NULL;

	for (unsigned i = 0; i < workers; i++) {
		flush_pending(&builder.tallies[i], &builder.tallies[i].pending);
		for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
			flush_recent(&builder.tallies[0], &builder.tallies[i].recent[slot]);
	}
	for (unsigned i = 1; i < workers; i++)
		merge_tally(&builder.tallies[0], &builder.tallies[i], recording->events.count);
	fill_events(out, &builder.tallies[0], options->by_offset);
	out->quality.has_read_stacks = options->with_stacks;
	describe_coverage(out, &builder.tallies[0]);
	quality_describe_recording(&out->quality, replay);
	return NULL;
}

void profile_free(struct profile *profile)
{
	VEC_FOR_EACH(event, &profile->events)
		VEC_FREE(&event->entries);
	VEC_FREE(&profile->events);
	VEC_FREE(&profile->tasks);
	quality_free(&profile->quality);
	arena_free(&profile->storage);
}
