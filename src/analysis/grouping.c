#include "analysis/grouping.h"

#include "base/intern.h"
#include "base/map.h"

int compare_names(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

int frame_compare(const struct frame *a, const struct frame *b)
{
	int order = compare_names(frame_symbol(a), frame_symbol(b));
	if (!order)
		order = compare_names(frame_dso(a), frame_dso(b));
	if (!order)
		order = COMPARE(b->has_function, a->has_function);
	if (!order)
		order = COMPARE(frame_is_inlined(a), frame_is_inlined(b));
	if (!order)
		order = COMPARE(a->is_truncation, b->is_truncation);
	if (!order && a->has_function)
		order = COMPARE(a->function.start, b->function.start);
	if (!order && a->binary && b->binary)
		order = COMPARE(binary_index(a->binary), binary_index(b->binary));
	if (!order)
		order = compare_names(a->srcline, b->srcline);
	return order ? order : COMPARE(a->in_kernel, b->in_kernel);
}

void report_group_frames(struct report *report)
{
	bool by_symbol = sort_keys_have(&report->options.keys, SORT_SYMBOL);
	bool by_dso = sort_keys_have(&report->options.keys, SORT_DSO);
	size_t count = frame_table_count(report->frames);
	AUTO(intern_free) struct intern_table names = { 0 };
	AUTO(map_free) struct map first_of_name = { 0 };
	report->row_frames = xcalloc(count + 1, sizeof(frame_id));
	for (frame_id id = 0; id < count; id++) {
		const struct frame *frame = frame_table_at(report->frames, id);
		report->row_frames[id] = id;
		if ((by_symbol && frame->has_function) || frame->is_truncation)
			continue;
		const char *dso = by_dso ? frame_dso(frame) : NULL;
		uint32_t name = dso ? intern(&names, dso, strlen(dso)) : NO_ID;
		const char *line = frame->srcline;
		uint64_t key = pair_key(name, line ? intern(&names, line, strlen(line)) : NO_ID);
		frame_id first = map_get(&first_of_name, key);
		if (first == MAP_ABSENT)
			map_put(&first_of_name, key, id);
		else
			report->row_frames[id] = first;
	}
}

/* One of the profile's tasks. */
struct member {
	struct profile_task key; /* only what the keys tell apart */
	const struct profile_task *task;
	uint64_t samples;
};

static int compare_keys(const void *left, const void *right)
{
	const struct profile_task *a = &((const struct member *)left)->key;
	const struct profile_task *b = &((const struct member *)right)->key;
	int order = compare_names(a->comm, b->comm);
	if (!order)
		order = COMPARE(pair_key(a->pid, a->tid), pair_key(b->pid, b->tid));
	return order ? order : COMPARE(a->cpu, b->cpu);
}

static struct member *list_members(const struct profile *profile, const struct sort_keys *keys)
{
	bool by_thread = sort_keys_have(keys, SORT_PID) || sort_keys_have(keys, SORT_TID);
	struct member *members = xcalloc(profile->tasks.count + 1, sizeof(*members));
	for (size_t i = 0; i < profile->tasks.count; i++) {
		const struct profile_task *task = &profile->tasks.items[i];
		members[i].task = task;
		members[i].key = (struct profile_task){
			.comm = sort_keys_have(keys, SORT_COMM) ? task->comm : NULL,
			.pid = sort_keys_have(keys, SORT_TGID) ? task->pid : NO_ID,
			.tid = by_thread ? task->tid : NO_ID,
			.cpu = sort_keys_have(keys, SORT_CPU) ? task->cpu : NO_ID,
		};
	}
	VEC_FOR_EACH(event, &profile->events)
		VEC_FOR_EACH(entry, &event->entries)
			members[entry->task].samples += entry->samples;
	return members;
}

/* The main thread first, then the busiest. */
static bool names_better(const struct member *a, const struct member *b)
{
	int order = COMPARE(a->task->tid == a->task->pid, b->task->tid == b->task->pid);
	if (!order)
		order = COMPARE(a->samples, b->samples);
	return order ? order > 0 : compare_names(a->task->comm, b->task->comm) < 0;
}

/* `namers` has, for each thread or process id, the member that gives it its name. */
static void offer_name(struct map *namers, uint32_t id, const struct member *members,
		       uint32_t offer)
{
	uint32_t best = map_get(namers, id);
	if (id != NO_ID && (best == MAP_ABSENT || names_better(&members[offer], &members[best])))
		map_put(namers, id, offer);
}

static const char *name_of(const struct map *namers, uint32_t id, const struct member *members)
{
	uint32_t best = map_get(namers, id);
	return best == MAP_ABSENT ? NULL : members[best].task->comm;
}

uint32_t *report_group_tasks(struct report *report)
{
	const struct profile *profile = report->profile;
	size_t count = profile->tasks.count;
	AUTO_FREE struct member *members = list_members(profile, &report->options.keys);
	qsort(members, count, sizeof(*members), compare_keys);

	AUTO(map_free) struct map threads = { 0 };
	AUTO(map_free) struct map processes = { 0 };
	for (uint32_t i = 0; i < count; i++) {
		offer_name(&threads, members[i].key.tid, members, i);
		offer_name(&processes, members[i].key.pid, members, i);
	}

	uint32_t *groups = xcalloc(count + 1, sizeof(*groups));
	for (size_t i = 0; i < count; i++) {
		struct profile_task key = members[i].key;
		if (!i || compare_keys(&members[i - 1], &members[i]) != 0)
			VEC_PUSH(&report->tasks,
				 (struct report_task){ key, name_of(&threads, key.tid, members),
						       name_of(&processes, key.pid, members) });
		groups[members[i].task - profile->tasks.items] = report->tasks.count - 1;
	}
	return groups;
}
