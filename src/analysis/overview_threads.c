/* The busiest threads stay apart. The others are merged by name, and the least busy into one. */
#include "analysis/export.h"
#include "analysis/overview.h"
#include "base/map.h"

enum {
	SINGLE_THREADS = 96,
	MOST_THREADS = 128
};

struct candidate {
	struct overview_thread thread;
	uint64_t samples;
	uint32_t number;
};

typedef VEC(struct candidate) candidate_list;

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	if (a->samples != b->samples)
		return COMPARE(b->samples, a->samples);
	return COMPARE(pair_key(a->thread.pid, a->thread.tid),
		       pair_key(b->thread.pid, b->thread.tid))
		       ?: strcmp(a->thread.name, b->thread.name);
}

/* Returns the candidate's number for each task. */
static uint32_t *list_candidates(struct overview *overview, candidate_list *out)
{
	const struct profile *profile = overview->profile;
	uint32_t *numbers = xcalloc(profile->tasks.count + 1, sizeof(*numbers));
	AUTO(intern_free) struct intern_table seen = { 0 };
	AUTO(buffer_free) struct buffer name = { 0 };
	for (size_t i = 0; i < profile->tasks.count; i++) {
		const struct profile_task *task = &profile->tasks.items[i];
		numbers[i] = intern(&seen, task, offsetof(struct profile_task, cpu));
		if (numbers[i] < out->count)
			continue;
		name.size = 0;
		export_add_thread_name(&name, task);
		const char *own = intern_string(&overview->names, buffer_string(&name));
		VEC_PUSH(out, (struct candidate){ { own, task->pid, task->tid, 1 },
						  .number = numbers[i] });
	}
	VEC_FOR_EACH(event, &profile->events)
		VEC_FOR_EACH(entry, &event->entries)
			if (numbers[entry->task] < out->count)
				out->items[numbers[entry->task]].samples += entry->samples;
	return numbers;
}

static uint16_t place_thread(struct overview *overview, struct overview_thread thread,
			     bool stays_apart)
{
	for (size_t i = SINGLE_THREADS; !stays_apart && i < overview->threads.count; i++) {
		struct overview_thread *group = &overview->threads.items[i];
		if (group->name == thread.name || i == MOST_THREADS - 1) {
			group->name = group->name == thread.name ? group->name : NULL;
			group->members++;
			return (uint16_t)i;
		}
	}
	VEC_PUSH(&overview->threads, thread);
	return (uint16_t)(overview->threads.count - 1);
}

uint16_t *overview_group_threads(struct overview *overview)
{
	candidate_list candidates = { 0 };
	AUTO_FREE uint32_t *numbers = list_candidates(overview, &candidates);
	VEC_SORT(&candidates, compare_candidates);
	AUTO_FREE uint16_t *places = xcalloc(candidates.count + 1, sizeof(*places));
	AUTO(map_free) struct map ids = { 0 };
	VEC_FOR_EACH(candidate, &candidates)
		map_put(&ids, pair_key(candidate->thread.pid, candidate->thread.tid), 0);
	bool has_ids = map_get(&ids, pair_key(NO_ID, NO_ID)) == MAP_ABSENT;
	overview->thread_ids = has_ids ? ids.count : 0;
	VEC_FOR_EACH(candidate, &candidates)
		places[candidate->number] =
			place_thread(overview, candidate->thread, candidates.count <= MOST_THREADS);
	VEC_FREE(&candidates);

	size_t count = overview->profile->tasks.count;
	uint16_t *threads = xcalloc(count + 1, sizeof(*threads));
	for (size_t i = 0; i < count; i++)
		threads[i] = places[numbers[i]];
	return threads;
}
