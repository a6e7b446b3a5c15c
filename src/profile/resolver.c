#include "profile/resolver.h"

#include "base/map.h"
#include "profile/inlines.h"
#include "unwind/unwinder.h"

enum {
	ADDRESS_SLOTS = 1 << 14,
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

struct address_slot {
	uint64_t address, bias;
	uint32_t space; /* see space_of(); 0 in an empty slot */
	frame_id frame;
	uint32_t inlines;
};

struct task_slot {
	struct task_state state; /* `until` is 0 in an empty slot */
	uint32_t pid, tid;
	bool accepted;
};

struct resolver {
	const struct replay *replay;
	const struct sample_filter *filter;
	bool keeps_offsets;
	time_ranges times;
	bool filters_frames, keeps_lines, keeps_inlines;
	struct inline_chains inlines;

	const struct task_state *task; /* of the sample accepted last */
	VEC(struct location) stack;
	struct unwinder *unwinder; /* made at the first stack copy */
	struct map frame_by_key;   /* spares the shared table's lock */
	VEC(uint8_t) verdicts;	   /* by frame */
	struct task_slot tasks[TASK_SLOTS];
	struct address_slot addresses[ADDRESS_SLOTS];
};

struct error *resolver_new(struct resolver **out, const struct replay *replay,
			   const struct sample_filter *filter)
{
	*out = NULL;
	TRY(sample_filter_check(filter, replay->recording));
	struct resolver *resolver = xcalloc_touched(1, sizeof(*resolver));
	resolver->replay = replay;
	resolver->filter = filter;
	resolver->inlines.frames = replay->frames;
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
	map_free(&resolver->frame_by_key);
	VEC_FREE(&resolver->verdicts);
	inline_chains_free(&resolver->inlines);
	free(resolver);
}

void resolver_keep_lines(struct resolver *resolver)
{
	resolver->keeps_lines = resolver->inlines.keeps_lines = true;
}

void resolver_keep_inlines(struct resolver *resolver)
{
	VEC_FOR_EACH(event, &resolver->replay->recording->events)
		if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			resolver->keeps_inlines = true;
}

void resolver_expand(const struct resolver *resolver, const struct location *location,
		     frame_list *out)
{
	for (struct inline_link link = { location->frame, location->inlines };;) {
		if (link.outer)
			link = inline_chains_at(&resolver->inlines, link.outer);
		VEC_PUSH(out, link.frame);
		if (!link.outer)
			return;
	}
}

static frame_id number_frame(struct resolver *resolver, const struct frame *frame)
{
	uint64_t key = frame_key(frame);
	frame_id id = map_get(&resolver->frame_by_key, key);
	if (id == MAP_ABSENT) {
		id = frame_table_add(resolver->replay->frames, frame);
		map_put(&resolver->frame_by_key, key, id);
	}
	return id;
}

frame_id resolver_truncation(struct resolver *resolver)
{
	return number_frame(resolver, &(struct frame){ .is_truncation = true });
}

void resolver_keep_offsets(struct resolver *resolver)
{
	resolver->keeps_offsets = true;
}

/* An epoch and whether it is the kernel's, as one number that is never 0. */
static inline uint32_t space_of(epoch_id epoch, enum mode mode)
{
	return 2 * (epoch + 1) + (mode == MODE_KERNEL);
}

static inline uint32_t task_space(const struct task_state *task, enum mode mode)
{
	return space_of(mode == MODE_USER     ? task->user
			: mode == MODE_KERNEL ? task->kernel
					      : 0,
			mode);
}

static __attribute__((noinline)) void
fill_slot(struct resolver *resolver, struct address_slot *slot, uint32_t space, uint64_t address)
{
	const struct replay *replay = resolver->replay;
	const struct mapping *mapping =
		timeline_find_mapping(replay->timeline, space / 2 - 1, address);
	struct frame frame = { .in_kernel = space & 1 };
	uint64_t bias = mapping ? mapping->bias : 0;
	struct binary *binary = mapping		  ? mapping->binary
				: frame.in_kernel ? timeline_kernel(replay->timeline)
						  : NULL;
	frame.has_function =
		binary &&
		binary_find_function_at(binary, address - bias,
					timeline_naming_moment(replay->timeline, space / 2 - 1),
					&frame.function);
	frame.binary = mapping || frame.has_function ? binary : NULL;

	frame_id id = number_frame(resolver, &frame);
	if (resolver->keeps_offsets)
		id = frame_table_at_offset(replay->frames, id, address - bias);
	uint32_t inlines =
		resolver->keeps_inlines && frame.binary
			? inline_chains_find(&resolver->inlines, frame.binary, id, address - bias)
			: 0;
	if (resolver->keeps_lines)
		id = frame_table_at_line(replay->frames, id, address - bias);
	*slot = (struct address_slot){ address, bias, space, id, inlines };
}

/* A return address may lie in the next function, so `back` is 1 for it: look at the call. */
static inline struct location locate(struct resolver *resolver, uint32_t space, uint64_t address,
				     unsigned back)
{
	uint64_t place = address - back;
	struct address_slot *slot =
		&resolver->addresses[hash_u64(place + ((uint64_t)space << 40)) % ADDRESS_SLOTS];
	if (UNLIKELY(slot->address != place || slot->space != space))
		fill_slot(resolver, slot, space, place);
	return (struct location){ address, address - slot->bias, slot->frame, slot->inlines };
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
	*out = (struct resolved_sample){
		task->state.comm,
		locate(resolver, task_space(&task->state, mode_of_sample(sample)), sample->ip, 0)
	};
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

/* Adds the words from `at` up to the next marker, and returns where that is. */
static inline uint64_t add_frames(struct resolver *resolver, const struct sample *sample,
				  struct words chain, uint64_t at, enum mode mode)
{
	if (at == chain.count)
		return at;
	uint32_t space =
		mode == MODE_USER
			? space_of(user_epoch_for(resolver, sample, word_at(chain, at)), mode)
			: task_space(resolver->task, mode);
	VEC_RESERVE(&resolver->stack, resolver->stack.count + chain.count);
	struct location *next = resolver->stack.items + resolver->stack.count;
	for (unsigned back = 0; at < chain.count; at++, back = 1) {
		uint64_t address = word_at(chain, at);
		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			break;
		*next++ = locate(resolver, space, address, back);
	}
	resolver->stack.count = next - resolver->stack.items;
	return at;
}

/* With `--call-graph lbr` the user stack is the hardware's record of the calls not yet returned. */
static void add_branch_frames(struct resolver *resolver, const struct sample *sample)
{
	uint32_t space = task_space(resolver->task, MODE_USER);
	VEC_PUSH(&resolver->stack,
		 locate(resolver, space,
			mode_of_sample(sample) == MODE_USER ? sample->ip
							    : word_at(sample->branches, 1),
			0));
	for (uint64_t at = 0; at < sample->branches.count; at += 3)
		VEC_PUSH(&resolver->stack,
			 locate(resolver, space, word_at(sample->branches, at), 0));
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

void resolver_add_stack(struct resolver *resolver, const struct sample *sample,
			struct resolved_sample *out)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	bool user_from_branches = sample->branches.count &&
				  (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	resolver->stack.count = 0;
	out->truncated = !add_chain(resolver, sample, sample->callchain, user_from_branches) ||
			 resolver->stack.count == (attr->sample_max_stack ? attr->sample_max_stack
									  : DEFAULT_MAX_STACK);
	if (user_from_branches)
		add_branch_frames(resolver, sample);
	/* A kernel thread has no user registers. */
	if (sample->user_abi && (attr->sample_type & PERF_SAMPLE_STACK_USER) &&
	    attr->exclude_callchain_user) {
		out->truncated |= !add_unwound_frames(resolver, sample);
		if (!resolver->stack.count)
			VEC_PUSH(&resolver->stack, out->leaf);
	}
	out->stack = resolver->stack.items;
	out->depth = (uint32_t)resolver->stack.count;
}
