#include "profile/resolver.h"

#include "unwind/unwinder.h"

enum {
	TASK_SLOTS = 1 << 8,
	DEFAULT_MAX_STACK = 127, /* kernel.perf_event_max_stack, where the event does not say */
};

enum mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_FOREIGN /* a guest or the hypervisor */
};
enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_TAKE,
	VERDICT_DROP
};

/* Addresses that follow each other in a chain, and lie in one space. All but the first are return
 * addresses. */
struct run {
	struct words addresses;
	space_id space;
};

typedef VEC(struct run) run_list;

struct task_slot {
	struct task_state state; /* `until` is 0 in an empty slot */
	uint32_t pid, tid;
	bool accepted;
};

struct resolver {
	const struct replay *replay;
	const struct sample_filter *filter;
	time_ranges times;
	bool filters_frames;
	VEC(uint8_t) verdicts; /* by frame */

	const struct task_state *task; /* of the sample accepted last */
	run_list runs, last_runs;      /* innermost first */
	size_t depth;		       /* of `runs` */
	VEC(struct location) stack;
	struct unwinder *unwinder; /* made at the first stack copy */
	struct task_slot tasks[TASK_SLOTS];
	struct locator locator;
};

struct error *resolver_new(struct resolver **out, const struct replay *replay,
			   const struct sample_filter *filter)
{
	*out = NULL;
	TRY(sample_filter_check(filter, replay->recording));
	struct resolver *resolver = xcalloc_touched(1, sizeof(*resolver));
	resolver->replay = resolver->locator.replay = replay;
	resolver->filter = filter;
	resolver->locator.inlines.frames = replay->frames;
	resolver->filters_frames =
		filter->dsos.count || filter->symbols.count || filter->takes_frame;
	struct error *error =
		filter->time ? parse_time_ranges(filter->time, replay->recording, &resolver->times)
			     : NULL;
	if (error)
		resolver_free(resolver);
	else
		*out = resolver;
	return error;
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	VEC_FREE(&resolver->times);
	VEC_FREE(&resolver->stack);
	unwinder_free(resolver->unwinder);
	VEC_FREE(&resolver->runs);
	VEC_FREE(&resolver->last_runs);
	VEC_FREE(&resolver->verdicts);
	locator_free(&resolver->locator);
	free(resolver);
}

void resolver_keep_lines(struct resolver *resolver)
{
	resolver->locator.inlines.keeps_lines = true;
}

void resolver_keep_inlines(struct resolver *resolver)
{
	VEC_FOR_EACH(event, &resolver->replay->recording->events)
		if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			resolver->locator.keeps_inlines = true;
}

void resolver_expand(const struct resolver *resolver, const struct location *location,
		     frame_list *out)
{
	for (struct inline_link link = { location->frame, location->inlines };;) {
		if (link.outer)
			link = inline_chains_at(&resolver->locator.inlines, link.outer);
		VEC_PUSH(out, link.frame);
		if (!link.outer)
			return;
	}
}

frame_id resolver_truncation(struct resolver *resolver)
{
	return locator_number(&resolver->locator, &(struct frame){ .is_truncation = true });
}

static inline space_id task_space(const struct task_state *task, enum mode mode)
{
	return space_of(mode == MODE_USER     ? task->user
			: mode == MODE_KERNEL ? task->kernel
					      : 0,
			mode == MODE_KERNEL);
}

static bool takes_id(const id_list *ids, uint32_t id)
{
	return !ids->count || id_list_contains(ids, id);
}

static const struct task_slot *find_task(struct resolver *resolver, const struct sample *sample)
{
	struct task_slot *slot = &resolver->tasks[sample->tid % TASK_SLOTS];
	if (LIKELY(slot->tid == sample->tid && slot->pid == sample->pid &&
		   sample->moment >= slot->state.from && sample->moment < slot->state.until))
		return slot;
	const struct sample_filter *filter = resolver->filter;
	timeline_find_task(resolver->replay->timeline, sample->pid, sample->tid, sample->moment,
			   &slot->state);
	slot->pid = sample->pid;
	slot->tid = sample->tid;
	slot->accepted = takes_id(&filter->pids, sample->pid) &&
			 takes_id(&filter->tids, sample->tid) &&
			 sample_filter_takes_comm(filter, slot->state.comm, sample->tid);
	return slot;
}

static bool takes_frame(struct resolver *resolver, frame_id id)
{
	while (resolver->verdicts.count <= id)
		VEC_PUSH(&resolver->verdicts, VERDICT_UNKNOWN);
	uint8_t *verdict = &resolver->verdicts.items[id];
	if (*verdict == VERDICT_UNKNOWN)
		*verdict = sample_filter_takes_frame(resolver->filter,
						     frame_table_at(resolver->replay->frames, id))
				   ? VERDICT_TAKE
				   : VERDICT_DROP;
	return *verdict == VERDICT_TAKE;
}

static inline enum mode mode_of_sample(const struct sample *sample)
{
	unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	return mode == PERF_RECORD_MISC_USER	 ? MODE_USER
	       : mode == PERF_RECORD_MISC_KERNEL ? MODE_KERNEL
						 : MODE_FOREIGN;
}

bool resolver_is_in_scope(const struct resolver *resolver, const struct sample *sample)
{
	return takes_id(&resolver->filter->cpus, sample->cpu) &&
	       (!resolver->times.count || time_ranges_contain(&resolver->times, sample->time));
}

bool resolver_accept(struct resolver *resolver, const struct sample *sample,
		     struct resolved_sample *out)
{
	const struct task_slot *task = find_task(resolver, sample);
	if (!task->accepted || !resolver_is_in_scope(resolver, sample))
		return false;
	resolver->task = &task->state;
	*out = (struct resolved_sample){ task->state.comm,
					 locate(&resolver->locator,
						task_space(&task->state, mode_of_sample(sample)),
						sample->ip, 0) };
	return !resolver->filters_frames || takes_frame(resolver, out->leaf.frame);
}

/* While execve() is in the kernel, the user stack is still that of the program it replaces. */
static epoch_id user_epoch_for(const struct resolver *resolver, const struct sample *sample,
			       uint64_t ip)
{
	const struct task_state *task = resolver->task;
	const struct timeline *timeline = resolver->replay->timeline;
	bool in_exec = task->before_exec && mode_of_sample(sample) == MODE_KERNEL &&
		       !timeline_find_mapping(timeline, task->user, ip) &&
		       timeline_find_mapping(timeline, task->before_exec, ip);
	return in_exec ? task->before_exec : task->user;
}

static void add_run(struct resolver *resolver, const void *addresses, uint64_t count,
		    space_id space)
{
	VEC_PUSH(&resolver->runs, (struct run){ { addresses, count }, space });
	resolver->depth += count;
}

/* Adds the words from `at` up to the next marker, and returns where that is. */
static inline uint64_t add_frames(struct resolver *resolver, const struct sample *sample,
				  struct words chain, uint64_t at, enum mode mode)
{
	uint64_t end = at;
	while (end < chain.count && word_at(chain, end) < (uint64_t)PERF_CONTEXT_MAX)
		end++;
	if (end > at)
		add_run(resolver, chain.bytes + 8 * at, end - at,
			mode == MODE_USER
				? space_of(user_epoch_for(resolver, sample, word_at(chain, at)),
					   false)
				: task_space(resolver->task, mode));
	return end;
}

/* With `--call-graph lbr` the user stack is the hardware's record of the calls not yet returned. */
static void add_branch_frames(struct resolver *resolver, const struct sample *sample)
{
	space_id space = task_space(resolver->task, MODE_USER);
	const uint8_t *branches = sample->branches.bytes;
	add_run(resolver,
		mode_of_sample(sample) == MODE_USER ? (const uint8_t *)&sample->ip : branches + 8,
		1, space);
	for (uint64_t at = 0; at < sample->branches.count; at += 3)
		add_run(resolver, branches + 8 * at, 1, space);
}

static enum mode mode_of_marker(uint64_t marker)
{
	return marker == (uint64_t)PERF_CONTEXT_USER	 ? MODE_USER
	       : marker == (uint64_t)PERF_CONTEXT_KERNEL ? MODE_KERNEL
							 : MODE_FOREIGN;
}

/* Returns false if the chain says that it stops short. */
static bool add_chain(struct resolver *resolver, const struct sample *sample, struct words chain,
		      bool skips_user)
{
	enum mode mode = mode_of_sample(sample);
	for (uint64_t at = 0; at < chain.count;) {
		uint64_t word = word_at(chain, at);
		if (word == CONTEXT_USER_DEFERRED) {
			add_frames(resolver, sample, sample->deferred, 0, MODE_USER);
			return sample->deferred.bytes;
		}
		if (word >= (uint64_t)PERF_CONTEXT_MAX) {
			mode = mode_of_marker(word);
			at++;
		} else if (mode == MODE_USER && skips_user) {
			break;
		} else {
			at = add_frames(resolver, sample, chain, at, mode);
		}
	}
	/* A user part that begins and has no frames marks where unwinding gave up. */
	return skips_user || !chain.count ||
	       word_at(chain, chain.count - 1) != (uint64_t)PERF_CONTEXT_USER;
}

/* Returns false if the stack could not be unwound to its end. */
static bool add_unwound_frames(struct resolver *resolver, const struct sample *sample)
{
	const struct replay *replay = resolver->replay;
	if (!resolver->unwinder)
		resolver->unwinder = unwinder_new(unwind_arch_named(replay->recording->header.arch),
						  timeline_spaces(replay->timeline));
	uint64_t ip;
	struct words chain;
	if (!unwinder_find_ip(resolver->unwinder, sample, &ip))
		return false;
	bool is_whole = unwinder_walk(resolver->unwinder, sample,
				      user_epoch_for(resolver, sample, ip), &chain);
	add_chain(resolver, sample, chain, false);
	return is_whole;
}

/* How many of the run's outermost addresses `known` holds already, as the locations of `last`. */
static size_t count_unchanged(const struct run *run, const struct run *last,
			      const struct location *known)
{
	size_t count = run->addresses.count;
	size_t most =
		count == last->addresses.count ? count : MIN(count, last->addresses.count) - 1;
	size_t same = 0;
	while (run->space == last->space && same < most &&
	       known[same].address == word_at(run->addresses, count - 1 - same))
		same++;
	return same;
}

/* A thread's next stack mostly has the same outer frames. Returns how many were kept. */
static size_t locate_runs(struct resolver *resolver)
{
	VEC_RESERVE(&resolver->stack, resolver->depth);
	struct location *stack = resolver->stack.items;
	size_t done = 0;
	size_t unchanged = 0;
	size_t last = resolver->last_runs.count;
	for (size_t i = resolver->runs.count; i--;) {
		const struct run run = resolver->runs.items[i];
		size_t left = run.addresses.count;
		if (unchanged == done && last) {
			size_t same = count_unchanged(&run, &resolver->last_runs.items[--last],
						      stack + done);
			unchanged = done += same;
			left -= same;
		}
		while (left--)
			stack[done++] = locate(&resolver->locator, run.space,
					       word_at(run.addresses, left), left != 0);
	}
	return unchanged;
}

void resolver_add_stack(struct resolver *resolver, const struct sample *sample,
			struct resolved_sample *out)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	bool user_from_branches = sample->branches.count &&
				  (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	run_list spare = resolver->last_runs;
	resolver->last_runs = resolver->runs;
	resolver->runs = spare;
	resolver->runs.count = resolver->depth = 0;
	out->truncated = !add_chain(resolver, sample, sample->callchain, user_from_branches) ||
			 resolver->depth == (size_t)(attr->sample_max_stack ?: DEFAULT_MAX_STACK);
	if (user_from_branches)
		add_branch_frames(resolver, sample);
	/* A kernel thread has no user registers. */
	if (sample->user_abi && (attr->sample_type & PERF_SAMPLE_STACK_USER) &&
	    attr->exclude_callchain_user) {
		out->truncated |= !add_unwound_frames(resolver, sample);
		if (!resolver->depth)
			add_run(resolver, &sample->ip, 1,
				task_space(resolver->task, mode_of_sample(sample)));
	}
	out->unchanged = (uint32_t)locate_runs(resolver);
	out->stack = resolver->stack.items;
	out->depth = (uint32_t)resolver->depth;
}
