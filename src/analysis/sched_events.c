#include "analysis/sched_events.h"

#include "base/parallel.h"
#include "perfdata/tracepoint_expr.h"
#include "perfdata/visit.h"

enum {
	IN_INTERRUPT = 0x08 | 0x10 | 0x40, /* of common_flags: hard, soft, or NMI */
	STATE_BITS = 16,
};

enum role {
	ROLE_NONE,
	ROLE_SWITCH,
	ROLE_WAKE,
	ROLE_QUEUE,
	ROLE_BIRTH,
	ROLE_MIGRATE,
	ROLE_RUNTIME
};

/* Offsets and state bits differ between kernels, so they come from the recording's formats. */
struct layout {
	enum role role;
	const struct tracepoint_field *tid, *comm, *other, *other_comm, *detail, *flags;
	char state_letters[STATE_BITS]; /* by bit; 0 for one that does not mean sleep */
};

struct worker {
	_Alignas(CACHE_LINE) VEC(struct sched_event) events;
	uint64_t unreadable;
	uint8_t runner_seen[MAX_CPUS / 8];
};

struct reader {
	const struct replay *replay;
	struct sched_coverage *coverage;
	sched_event_sink *sink;
	void *context;
	struct tracepoints formats;
	struct layout *layouts;	     /* by event */
	VEC(struct task_edge) edges; /* still to come, the next one last */
	struct worker workers[MAX_WORKERS];
};

static void reader_free(struct reader *reader)
{
	tracepoints_free(&reader->formats);
	free(reader->layouts);
	VEC_FREE(&reader->edges);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		VEC_FREE(&reader->workers[i].events);
}

static const struct value_name *find_flag_names(const struct expr *expr)
{
	if (!expr)
		return NULL;
	const struct value_name *names = expr->kind == EXPR_FLAGS ? expr->names : NULL;
	for (size_t i = 0; !names && i < COUNT_OF(expr->operands); i++)
		names = find_flag_names(expr->operands[i]);
	return names;
}

static void learn_states(const struct tracepoint *format, struct layout *layout)
{
	AUTO(arena_free) struct arena storage = { 0 };
	expr_arguments arguments = { 0 };
	expr_parse_print_format(format, &storage, &arguments);
	const struct value_name *names = NULL;
	VEC_FOR_EACH(argument, &arguments)
		names = names ? names : find_flag_names(argument->expr);
	VEC_FREE(&arguments);
	if (!names)
		memcpy(layout->state_letters, "SDTtXZPI", 8); /* since Linux 4.14 */
	for (; names; names = names->next)
		if (names->value && names->value < 1U << STATE_BITS)
			layout->state_letters[__builtin_ctzll(names->value)] = names->name[0];
}

static struct layout layout_of(const struct tracepoint *format)
{
	static const struct {
		const char *name;
		enum role role;
		const char *tid, *comm, *other, *detail;
	} known[] = {
		{ "sched_switch", ROLE_SWITCH, "prev_pid", "prev_comm", "next_pid", "prev_state" },
		{ "sched_waking", ROLE_WAKE, "pid", "comm", "common_pid", "target_cpu" },
		{ "sched_wakeup", ROLE_QUEUE, "pid", "comm", "common_pid", "target_cpu" },
		{ "sched_wakeup_new", ROLE_BIRTH, "pid", "comm", "common_pid", "target_cpu" },
		{ "sched_migrate_task", ROLE_MIGRATE, "pid", "comm", "orig_cpu", "dest_cpu" },
		{ "sched_stat_runtime", ROLE_RUNTIME, "pid", "comm", "common_pid", "runtime" },
	};
	for (size_t i = 0; format && strcmp(format->system, "sched") == 0 && i < COUNT_OF(known);
	     i++) {
		if (strcmp(format->name, known[i].name) != 0)
			continue;
		struct layout layout = {
			known[i].role,
			tracepoint_find_field(format, known[i].tid),
			tracepoint_find_field(format, known[i].comm),
			tracepoint_find_field(format, known[i].other),
			tracepoint_find_field(format, "next_comm"),
			tracepoint_find_field(format, known[i].detail),
			tracepoint_find_field(format, "common_flags"),
		};
		if (layout.role == ROLE_SWITCH)
			learn_states(format, &layout);
		if (layout.tid && layout.other && layout.detail)
			return layout;
	}
	return (struct layout){ ROLE_NONE };
}

static inline bool read_number(const struct tracepoint_field *field, struct raw_bytes raw,
			       uint32_t *out)
{
	/* The low half of a long is enough, and comes first. */
	if (LIKELY(field->layout == FIELD_SCALAR && field->size >= 4 &&
		   (uint64_t)field->offset + 4 <= raw.size)) {
		*out = load_u32(raw.bytes + field->offset);
		return true;
	}
	uint64_t value = 0;
	bool found = tracepoint_read_number(field, raw, 0, &value);
	*out = (uint32_t)value;
	return found;
}

static inline void copy_comm(char *out, const void *name, size_t size)
{
	if (LIKELY(size >= COMM_SIZE))
		memcpy(out, name, COMM_SIZE);
	else
		memcpy(out, name, size);
	out[COMM_SIZE - 1] = '\0';
}

static inline void read_comm(const struct tracepoint_field *field, struct raw_bytes raw, char *out)
{
	struct raw_bytes name;
	if (field && tracepoint_read_bytes(field, raw, &name))
		copy_comm(out, name.bytes, name.size);
}

static inline struct sched_event *add_event(struct worker *worker, const struct sample *sample,
					    enum sched_event_kind kind, uint32_t tid)
{
	VEC_RESERVE(&worker->events, worker->events.count + 1);
	struct sched_event *event = &worker->events.items[worker->events.count++];
	*event = (struct sched_event){ sample->time, tid, NO_ID, sample->cpu, NO_ID, NO_ID, kind };
	return event;
}

static char state_letter(const struct layout *layout, uint32_t state)
{
	for (state &= (1U << STATE_BITS) - 1; state; state &= state - 1) {
		char letter = layout->state_letters[__builtin_ctz(state)];
		if (letter)
			return letter == 'Z' || letter == 'x' ? 'X' : letter;
	}
	return 'R';
}

/* The recorder sees 0 for a process outside its pid namespace, and -1 for one that is gone. */
static uint32_t process_of(const struct sample *sample)
{
	return sample->pid ? sample->pid : NO_ID;
}

static bool add_tracepoint(struct worker *worker, const struct layout *layout,
			   const struct sample *sample)
{
	struct raw_bytes raw = { sample->raw, sample->raw_size };
	uint32_t tid;
	uint32_t other;
	uint32_t detail;
	uint32_t flags = 0;
	if (!read_number(layout->tid, raw, &tid) || !read_number(layout->other, raw, &other) ||
	    !read_number(layout->detail, raw, &detail))
		return false;
	struct sched_event *event = add_event(worker, sample, SCHED_RUNS, tid);
	switch (layout->role) {
	case ROLE_SWITCH:
		event->kind = SCHED_LEAVES;
		event->other = sample->tid;
		event->pid = process_of(sample);
		event->state = state_letter(layout, detail);
		read_comm(layout->comm, raw, event->comm);
		read_comm(layout->other_comm, raw,
			  add_event(worker, sample, SCHED_ENTERS, other)->comm);
		break;
	case ROLE_RUNTIME:
		event->other = sample->tid;
		event->pid = process_of(sample);
		read_comm(layout->comm, raw, event->comm);
		break;
	case ROLE_MIGRATE:
		event->kind = SCHED_MIGRATES;
		event->other = other;
		event->target_cpu = detail;
		break;
	default:
		event->kind = layout->role == ROLE_WAKE	   ? SCHED_WAKES
			      : layout->role == ROLE_QUEUE ? SCHED_IS_QUEUED
							   : SCHED_IS_BORN;
		if (layout->flags)
			read_number(layout->flags, raw, &flags);
		event->other = flags & IN_INTERRUPT || !other ? NO_ID : other;
		event->target_cpu = detail;
		read_comm(layout->comm, raw, event->comm);
	}
	return true;
}

static void find_comm(const struct reader *reader, struct sched_event *event, uint64_t moment)
{
	struct task_state task;
	timeline_find_task(reader->replay->timeline, event->pid, event->tid, moment, &task);
	if (task.comm)
		copy_comm(event->comm, task.comm, strlen(task.comm));
}

static void add_switch_record(const struct reader *reader, struct worker *worker,
			      const struct sample *sample)
{
	struct sched_event *event =
		add_event(worker, sample,
			  sample->misc & PERF_RECORD_MISC_SWITCH_OUT ? SCHED_LEAVES : SCHED_ENTERS,
			  sample->tid);
	event->pid = process_of(sample);
	event->other = sample->tid;
	event->state = sample->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? 'R' : 'S';
	find_comm(reader, event, sample->moment);
}

static void add_sample(void *context, unsigned number, const struct sample *sample)
{
	struct reader *reader = context;
	struct worker *worker = &reader->workers[number];
	if (sample->is_switch)
		add_switch_record(reader, worker, sample);
	else
		worker->unreadable +=
			!add_tracepoint(worker, &reader->layouts[sample->event->index], sample);
}

/* Half of all events only tell who runs, which matters just until a CPU's first switch. */
static bool is_first_runner(struct worker *worker, const struct layout *layout,
			    const struct sample *sample)
{
	uint8_t *seen = &worker->runner_seen[sample->cpu / 8];
	uint8_t bit = 1U << sample->cpu % 8;
	struct raw_bytes raw = { sample->raw, sample->raw_size };
	uint32_t tid;
	uint32_t current;
	/* A CPU also does the books for tasks on others. */
	if ((*seen & bit) || !read_number(layout->tid, raw, &tid) ||
	    !read_number(layout->other, raw, &current) || tid != current)
		return false;
	*seen |= bit;
	return true;
}

static bool is_wanted(void *context, unsigned number, const struct sample *sample)
{
	struct reader *reader = context;
	if (sample->cpu >= MAX_CPUS)
		return false;
	if (reader->coverage->from_switch_records)
		return sample->is_switch && sample->tid != NO_ID;
	const struct layout *layout = &reader->layouts[sample->event->index];
	return layout->role == ROLE_RUNTIME
		       ? is_first_runner(&reader->workers[number], layout, sample)
		       : layout->role != ROLE_NONE;
}

static int compare_latest_first(const void *a, const void *b)
{
	return COMPARE(((const struct task_edge *)b)->time, ((const struct task_edge *)a)->time);
}

/* A program's own switch records lack the start of its first run and the end of each last one. */
static void collect_edges(struct reader *reader)
{
	const struct recording *recording = reader->replay->recording;
	if (!reader->coverage->from_switch_records || recording->totals.has_cpu_wide_switches)
		return;
	VEC_FOR_EACH(edge, &recording->task_edges)
		VEC_PUSH(&reader->edges, *edge);
	VEC_SORT(&reader->edges, compare_latest_first);
}

static struct error *hand_over_edge(struct reader *reader)
{
	struct task_edge edge = reader->edges.items[--reader->edges.count];
	struct sched_event event = { edge.time,
				     edge.tid,
				     edge.pid,
				     edge.cpu,
				     edge.tid,
				     NO_ID,
				     edge.is_exit ? SCHED_LEAVES : SCHED_RUNS,
				     'X' };
	find_comm(reader, &event, edge.time);
	return reader->sink(reader->context, &event, 1);
}

static struct error *hand_over(void *context, unsigned number)
{
	struct reader *reader = context;
	struct worker *worker = &reader->workers[number];
	size_t count = worker->events.count;
	worker->events.count = 0;
	reader->coverage->unreadable_events += worker->unreadable;
	worker->unreadable = 0;
	const struct sched_event *events = worker->events.items;
	size_t done = 0;
	for (size_t i = 0; i < count && reader->edges.count; i++)
		while (reader->edges.count && VEC_LAST(&reader->edges)->time < events[i].time) {
			TRY(reader->sink(reader->context, events + done, i - done));
			TRY(hand_over_edge(reader));
			done = i;
		}
	return count ? reader->sink(reader->context, events + done, count - done) : NULL;
}

static void learn_coverage(struct reader *reader)
{
	const struct recording *recording = reader->replay->recording;
	struct sched_coverage *coverage = reader->coverage;
	bool has_first_halves = false;
	VEC_FOR_EACH(event, &recording->events)
		has_first_halves |= reader->layouts[event->index].role == ROLE_WAKE;
	VEC_FOR_EACH(event, &recording->events) {
		enum role *role = &reader->layouts[event->index].role;
		if (*role == ROLE_QUEUE && !has_first_halves)
			*role = ROLE_WAKE;
		coverage->has_wakeups |= *role == ROLE_WAKE;
		coverage->has_births |= *role == ROLE_BIRTH;
		if (*role != ROLE_SWITCH)
			continue;
		coverage->some_cpus_only |=
			event->id_count && event->id_count < recording->header.cpus_online;
		coverage->some_tasks_only |= event->attr.enable_on_exec;
	}
}

static struct error *learn_layouts(struct reader *reader)
{
	const struct recording *recording = reader->replay->recording;
	const uint64_t needed = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
	struct error *format_error = tracepoints_load(&reader->formats, recording);
	reader->layouts = xcalloc(recording->events.count, sizeof(*reader->layouts));
	bool has_switches = false;
	VEC_FOR_EACH(event, &recording->events) {
		if ((event->attr.sample_type & needed) != needed)
			continue;
		struct layout *layout = &reader->layouts[event->index];
		*layout = layout_of(tracepoints_find(&reader->formats, event));
		has_switches |= layout->role == ROLE_SWITCH && event->sample_records;
	}
	if (has_switches)
		learn_coverage(reader);
	else
		*reader->coverage = (struct sched_coverage){ .from_switch_records = true,
							     .some_tasks_only = true };
	if (has_switches || (recording->totals.switch_records && recording->cpus.count)) {
		error_free(format_error);
		return NULL;
	}
	const char *lack = recording->totals.switch_records
				   ? "has context switches, but not their CPUs"
				   : "has no scheduler events";
	return error_hint(format_error ? format_error : error_new("%s %s", recording->name, lack),
			  "Make a recording that does with: takt sched record -- PROGRAM");
}

struct error *sched_events_read(const struct replay *replay, sched_event_sink *sink, void *context,
				struct sched_coverage *coverage)
{
	*coverage = (struct sched_coverage){ 0 };
	AUTO(reader_free) struct reader reader = { replay, coverage, sink, context };
	TRY(learn_layouts(&reader));
	collect_edges(&reader);
	TRY(visit_in_time_order(replay->recording,
				&(struct sample_visitor){ add_sample, hand_over, &reader,
							  .select = is_wanted,
							  coverage->from_switch_records }));
	while (reader.edges.count)
		TRY(hand_over_edge(&reader));
	return NULL;
}

const char *sched_coverage_lack(const struct sched_coverage *coverage)
{
	if (coverage->from_switch_records)
		return "The recording has only context switches, as an ordinary user gets them: "
		       "delays after a wake-up are unknown, and so are programs that were not "
		       "recorded. Record as root to see both.";
	if (!coverage->has_wakeups)
		return "The recording has no wake-ups, so delays after one are unknown. takt sched "
		       "record includes them.";
	if (coverage->some_tasks_only)
		return "The recording follows only some tasks, so what others did is unknown. takt "
		       "sched record follows all.";
	if (coverage->some_cpus_only)
		return "The recording covers only some CPUs, and a task that ran on another may "
		       "seem to have waited. takt sched record covers all.";
	return NULL;
}
