#include "timeline/timeline.h"

#include "base/map.h"
#include "base/search.h"
#include "timeline/mappings.h"

/* What holds from `moment` until the next step. */
struct step {
	uint64_t moment;
	union {
		const char *comm;
		struct {
			epoch_id epoch, before_exec;
		};
	};
};

typedef VEC(struct step) history;

/* A reused id simply continues its history. */
struct histories {
	struct map by_id;
	VEC(history) all;
};

struct timeline {
	struct spaces spaces;
	struct histories threads, processes;
	history kernel_epochs;
	history namings; /* the first epoch in which each moment's JIT names hold */
	struct binary *kernel;
};

static const history *find_history(const struct histories *histories, uint32_t id)
{
	static const history none;
	uint32_t index = map_get(&histories->by_id, id);
	return index == MAP_ABSENT ? &none : &histories->all.items[index];
}

static history *open_history(struct histories *histories, uint32_t id)
{
	uint32_t index = map_get(&histories->by_id, id);
	if (index != MAP_ABSENT)
		return &histories->all.items[index];
	map_put(&histories->by_id, id, (uint32_t)histories->all.count);
	VEC_PUSH(&histories->all, (history){ 0 });
	return VEC_LAST(&histories->all);
}

static struct step latest(const history *steps)
{
	return steps->count ? *VEC_LAST(steps) : (struct step){ 0 };
}

static void add_step(history *steps, struct step step)
{
	if (steps->count && VEC_LAST(steps)->moment == step.moment)
		steps->count--;
	VEC_PUSH(steps, step);
}

static void add_mapping(struct timeline *timeline, history *steps, uint64_t moment,
			struct mapping mapping)
{
	struct step step = latest(steps);
	epoch_id before = step.epoch;
	step.moment = moment;
	step.epoch = spaces_map(&timeline->spaces, before, mapping);
	if (step.epoch != before)
		add_step(steps, step);
}

static void add_task(struct timeline *timeline, const struct change *change)
{
	/* A task that the recorder found is no child of the moment, and has its own records. */
	bool was_found = change->kind == CHANGE_FOUND;
	struct step name = {
		change->moment,
		{ latest(find_history(&timeline->threads, change->parent.tid)).comm }
	};
	history *names = open_history(&timeline->threads, change->tid);
	if (!was_found || !names->count)
		add_step(names, name);
	if (change->pid != change->parent.pid && !was_found) {
		struct step space = {
			change->moment,
			.epoch =
				latest(find_history(&timeline->processes, change->parent.pid)).epoch
		};
		add_step(open_history(&timeline->processes, change->pid), space);
	}
}

static void add_exec(struct timeline *timeline, const struct change *change)
{
	history *steps = open_history(&timeline->processes, change->pid);
	add_step(steps, (struct step){ change->moment, .before_exec = latest(steps).epoch });
}

static bool maps_kernel_itself(const struct recording *recording, const struct change *change)
{
	return change->kind == CHANGE_KERNEL_MAP &&
	       path_is_kernel(recording->files.items[change->file].path);
}

static void apply(struct timeline *timeline, const struct recording *recording,
		  const struct change *change, struct binary_set *binaries)
{
	switch (change->kind) {
	case CHANGE_MAP:
		add_mapping(timeline, open_history(&timeline->processes, change->pid),
			    change->moment, mapping_of_change(recording, change, binaries));
		break;
	case CHANGE_KERNEL_MAP:
	case CHANGE_KERNEL_SYMBOL:
	case CHANGE_KERNEL_SYMBOL_GONE:
		add_mapping(timeline, &timeline->kernel_epochs, change->moment,
			    mapping_of_change(recording, change, binaries));
		break;
	case CHANGE_EXEC:
	case CHANGE_COMM:
		if (change->kind == CHANGE_EXEC)
			add_exec(timeline, change);
		add_step(open_history(&timeline->threads, change->tid),
			 (struct step){ change->moment, { change->comm } });
		break;
	case CHANGE_FORK:
	case CHANGE_FOUND:
		add_task(timeline, change);
		break;
	}
}

/* Adds the names from `next` on that hold by `moment`, and returns the first that does not. */
static size_t add_jit_names(struct timeline *timeline, const struct recording *recording,
			    size_t next, uint64_t moment, struct binary_set *binaries)
{
	const struct jit_name *names = recording->jit_names.items;
	for (; next < recording->jit_names.count && names[next].since <= moment; next++) {
		const struct jit_name *name = &names[next];
		struct binary_ref ref = { BINARY_JIT, .pid = name->pid };
		binary_add_jit_name(binary_set_add(binaries, &ref), name);
		if (next && name[-1].since == name->since && name[-1].pid == name->pid)
			continue;
		VEC_PUSH(&timeline->namings,
			 (struct step){ name->since, .epoch = timeline->spaces.nodes.count });
		history *steps = open_history(&timeline->processes, name->pid);
		struct step step = latest(steps);
		step.moment = name->since;
		step.epoch = spaces_renew(&timeline->spaces, step.epoch);
		add_step(steps, step);
	}
	return next;
}

struct timeline *timeline_new(const struct recording *recording, struct binary_set *binaries)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	spaces_init(&timeline->spaces);
	add_step(open_history(&timeline->threads, 0),
		 (struct step){ .comm = recording->idle_comm });

	/* The kernel goes first, because old recordings let it span all its modules. */
	VEC_FOR_EACH(change, &recording->changes) {
		if (maps_kernel_itself(recording, change) && !timeline->kernel) {
			struct mapping mapping = mapping_of_change(recording, change, binaries);
			timeline->kernel = mapping.binary;
			add_mapping(timeline, &timeline->kernel_epochs, 0, mapping);
		}
	}
	size_t named = 0;
	VEC_FOR_EACH(change, &recording->changes) {
		named = add_jit_names(timeline, recording, named, change->moment, binaries);
		if (!maps_kernel_itself(recording, change))
			apply(timeline, recording, change, binaries);
	}
	add_jit_names(timeline, recording, named, UINT64_MAX, binaries);
	return timeline;
}

static void histories_free(struct histories *histories)
{
	VEC_FOR_EACH(steps, &histories->all)
		VEC_FREE(steps);
	VEC_FREE(&histories->all);
	map_free(&histories->by_id);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	spaces_free(&timeline->spaces);
	histories_free(&timeline->threads);
	histories_free(&timeline->processes);
	VEC_FREE(&timeline->kernel_epochs);
	VEC_FREE(&timeline->namings);
	free(timeline);
}

/* Returns the step in force at `moment`, and narrows the state's span to that step's. */
static struct step step_at(const history *steps, uint64_t moment, struct task_state *state)
{
	size_t low = COUNT_LEADING(i, steps->count, steps->items[i].moment <= moment);
	if (low < steps->count)
		state->until = MIN(state->until, steps->items[low].moment);
	if (!low)
		return (struct step){ 0 };
	state->from = MAX(state->from, steps->items[low - 1].moment);
	return steps->items[low - 1];
}

void timeline_find_task(const struct timeline *timeline, uint32_t pid, uint32_t tid,
			uint64_t moment, struct task_state *out)
{
	*out = (struct task_state){ .until = UINT64_MAX };
	out->comm = step_at(find_history(&timeline->threads, tid), moment, out).comm;
	out->kernel = step_at(&timeline->kernel_epochs, moment, out).epoch;
	struct step space = step_at(find_history(&timeline->processes, pid), moment, out);
	out->user = space.epoch;
	out->before_exec = space.before_exec;
}

const struct mapping *timeline_find_mapping(const struct timeline *timeline, epoch_id epoch,
					    uint64_t address)
{
	return spaces_find(&timeline->spaces, epoch, address);
}

uint64_t timeline_naming_moment(const struct timeline *timeline, epoch_id epoch)
{
	const struct step *namings = timeline->namings.items;
	size_t low = COUNT_LEADING(i, timeline->namings.count, namings[i].epoch <= epoch);
	return low ? namings[low - 1].moment : 0;
}

const struct spaces *timeline_spaces(const struct timeline *timeline)
{
	return &timeline->spaces;
}

struct binary *timeline_kernel(const struct timeline *timeline)
{
	return timeline->kernel;
}
