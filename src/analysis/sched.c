#include "analysis/sched.h"

#include "analysis/sched_gaps.h"
#include "base/map.h"

enum {
	TRIM_EVERY = 1 << 14, /* events */
	LONGEST_LOG = 1 << 17,
	MAX_QUEUES = 64,       /* that one wait is followed through */
	PLACEMENT_NS = 100000, /* a wake-up has found its task off a CPU and chosen one by then */
};

enum task_phase {
	PHASE_UNKNOWN,
	PHASE_ASLEEP,
	PHASE_WAITING,
	PHASE_RUNNING,
	PHASE_DEAD,
};

/* A CPU that a task queued on, until it was moved. */
struct queue_stay {
	uint32_t cpu;
	uint64_t until;
};

struct task {
	struct sched_task public;
	char comm[COMM_SIZE];
	enum task_phase phase;
	uint32_t cpu; /* where it runs or queues */
	uint32_t last_cpu;
	uint64_t left_at;  /* or UNKNOWN_NS */
	uint64_t woken_at; /* while running */
	struct sched_wait wait;
	bool woken_while_running, left_sight, leaves_unseen;
	bool roams;	    /* it uses CPUs that were not recorded */
	uint32_t inner_pid; /* in the recorder's pid namespace, until `public.pid` is translated */
	VEC(struct queue_stay) stays;
};

struct cpu {
	struct task *current; /* NULL if not known */
	struct sched_run run;
	uint64_t idle_at; /* when it last left its idle task */
	bool has_begun, missed_switches;
	struct sched_log log;
	struct sched_gaps gaps;
};

struct sched {
	const struct replay *replay;
	const struct sched_observer *observer;
	struct sched_coverage coverage;
	struct sched_gaps gaps;
	struct intern_table names;
	struct arena storage;
	VEC(struct task *) tasks;
	struct map task_by_tid, pid_by_inner_pid;
	bool idle_was_seen;
	struct cpu *cpus;
	size_t cpu_count, events_since_trim;
};

static struct task *add_task(struct sched *sched, uint32_t tid)
{
	struct task *task = arena_alloc(&sched->storage, sizeof(*task));
	*task = (struct task){ { (uint32_t)sched->tasks.count, tid, NO_ID, NO_ID, UNKNOWN_NAME },
			       .last_cpu = NO_ID,
			       .left_at = UNKNOWN_NS };
	map_put(&sched->task_by_tid, tid, task->public.index);
	VEC_PUSH(&sched->tasks, task);
	return task;
}

struct sched *sched_new(const struct replay *replay)
{
	struct sched *sched = xcalloc(1, sizeof(*sched));
	sched->replay = replay;
	sched->cpu_count = replay->recording->cpus.count;
	sched->cpus = xcalloc(sched->cpu_count, sizeof(*sched->cpus));
	sched_gaps_init(&sched->gaps, replay->recording, NO_ID);
	add_task(sched, 0)->public.name = intern(&sched->names, "<idle>", strlen("<idle>"));
	return sched;
}

void sched_free(struct sched *sched)
{
	if (!sched)
		return;
	VEC_FOR_EACH(task, &sched->tasks)
		VEC_FREE(&(*task)->stays);
	for (size_t i = 0; i < sched->cpu_count; i++) {
		VEC_FREE(&sched->cpus[i].log.tenures);
		sched_gaps_free(&sched->cpus[i].gaps);
	}
	free(sched->cpus);
	sched_gaps_free(&sched->gaps);
	intern_free(&sched->names);
	arena_free(&sched->storage);
	VEC_FREE(&sched->tasks);
	map_free(&sched->task_by_tid);
	map_free(&sched->pid_by_inner_pid);
	free(sched);
}

static inline struct task *find_task(struct sched *sched, uint32_t tid)
{
	uint32_t index = map_get(&sched->task_by_tid, tid);
	return index == MAP_ABSENT ? add_task(sched, tid) : sched->tasks.items[index];
}

static inline bool was_lost(const struct sched_gaps *gaps, uint64_t from, uint64_t to)
{
	return UNLIKELY(gaps->losses.count) && sched_gaps_touch(gaps, from, to);
}

static inline bool sees_everything(const struct sched *sched)
{
	return !sched->coverage.some_cpus_only && !sched->coverage.some_tasks_only;
}

/* A task that blocks on its way out is shown as ended, yet runs again. */
static bool is_successor(const struct sched *sched, const struct task *dead,
			 const struct sched_event *event)
{
	if (event->kind == SCHED_MIGRATES || event->kind == SCHED_RUNS)
		return false;
	return !sched->coverage.has_births || !sees_everything(sched) ||
	       was_lost(&sched->gaps, dead->left_at, event->time) ||
	       strcmp(dead->comm, event->comm) != 0;
}

/* Tracepoints give ids of the root namespace, but a sample's process is of the recorder's. */
static void set_inner_pid(struct sched *sched, struct task *task, const struct sched_event *event)
{
	if (event->pid == event->other)
		map_put(&sched->pid_by_inner_pid, event->pid, event->tid);
	uint32_t pid = map_get(&sched->pid_by_inner_pid, event->pid);
	task->public.pid = pid == MAP_ABSENT ? event->pid : pid;
	task->inner_pid = pid == MAP_ABSENT ? event->pid : 0;
}

static inline struct task *task_of_event(struct sched *sched, const struct sched_event *event)
{
	struct task *task = find_task(sched, event->tid);
	if (!event->tid)
		return task;
	bool has_lived = task->phase != PHASE_UNKNOWN;
	if (UNLIKELY(event->kind == SCHED_IS_BORN
			     ? has_lived
			     : task->phase == PHASE_DEAD && is_successor(sched, task, event)))
		task = add_task(sched, event->tid);
	if (event->pid != NO_ID && LIKELY(event->other == event->tid))
		task->public.pid = event->pid;
	else if (event->pid != NO_ID)
		set_inner_pid(sched, task, event);
	if (UNLIKELY(memcmp(task->comm, event->comm, COMM_SIZE) != 0) && event->comm[0]) {
		memcpy(task->comm, event->comm, COMM_SIZE);
		task->public.name = intern(&sched->names, event->comm, strlen(event->comm));
	}
	return task;
}

static bool is_recorded(const struct sched *sched, uint32_t cpu)
{
	return cpu < sched->cpu_count && sched->replay->recording->cpus.items[cpu].last_time;
}

static void start_waiting(struct task *task, uint64_t time, bool after_preemption,
			  const struct sched_task *waker)
{
	task->wait = (struct sched_wait){ &task->public, time, .after_preemption = after_preemption,
					  .waker = waker };
	task->stays.count = 0;
	task->left_sight = false;
}

static inline bool is_waiting(const struct task *task)
{
	return task->phase == PHASE_WAITING ||
	       (task->phase == PHASE_ASLEEP && task->woken_while_running);
}

/* Without some CPUs or tasks, a wait counts only if nothing suggests a run meanwhile. */
static bool stayed_in_sight(struct sched *sched, struct task *task, uint32_t cpu)
{
	/* Tasks that are not followed show up as they enter or wake, but never as they leave. */
	if (sched->coverage.some_tasks_only && task->left_at == UNKNOWN_NS)
		return false;
	if (!sched->coverage.some_cpus_only)
		return true;
	/* A move is recorded by the CPU that makes it, which for an idle one is the taker. */
	bool was_taken = task->wait.after_preemption && sched->cpus[cpu].idle_at > task->wait.start;
	task->roams |= task->cpu != cpu || was_taken;
	return task->cpu == cpu && !(task->wait.after_preemption && task->roams);
}

/* Returns its length, or UNKNOWN_NS if the task may have run unseen meanwhile. */
static uint64_t end_wait(struct sched *sched, struct task *task, uint32_t cpu, uint64_t time)
{
	if (task->left_sight || was_lost(&sched->gaps, task->wait.start, time) ||
	    (UNLIKELY(!sees_everything(sched)) && !stayed_in_sight(sched, task, cpu)))
		return UNKNOWN_NS;
	task->wait.end = time;
	task->wait.cpu = cpu;
	if (sched->observer->waited)
		sched->observer->waited(sched->observer->context, &task->wait);
	return time - task->wait.start;
}

static void end_run(struct sched *sched, struct cpu *cpu, uint64_t time, char state)
{
	struct sched_run *run = &cpu->run;
	run->end = time;
	run->state = state;
	if (run->start != UNKNOWN_NS && was_lost(&cpu->gaps, run->start, time))
		run->start = UNKNOWN_NS;
	if (run->start != UNKNOWN_NS)
		sched_log_add(&cpu->log, run->task->name, run->start, time);
	if (sched->observer->ran)
		sched->observer->ran(sched->observer->context, run);
	cpu->current = NULL;
}

/* `since` may be UNKNOWN_NS. */
static inline void begin_run(struct cpu *cpu, struct task *task, const struct sched_event *event,
			     uint64_t since)
{
	cpu->current = task;
	cpu->run = (struct sched_run){ &task->public, since, .cpu = event->cpu,
				       .delay_ns = UNKNOWN_NS, .off_cpu_ns = UNKNOWN_NS };
	task->phase = PHASE_RUNNING;
	task->cpu = event->cpu;
	task->woken_while_running = false;
}

/* Another task leaves the CPU than the one that entered it. */
static void note_mismatch(struct sched *sched, struct cpu *cpu, uint64_t time)
{
	if (!cpu->current || cpu->run.start == UNKNOWN_NS ||
	    was_lost(&cpu->gaps, cpu->run.start, time))
		return;
	cpu->missed_switches = true;
	cpu->current->leaves_unseen = cpu->current->public.tid != 0;
	/* A recording of one program never sees the idle task leave. */
	sched->coverage.some_tasks_only |= !cpu->current->public.tid && !sched->idle_was_seen;
}

static void leave(struct sched *sched, struct cpu *cpu, struct task *task,
		  const struct sched_event *event)
{
	if (!event->tid) {
		cpu->idle_at = event->time;
		sched->idle_was_seen = true;
	}
	if (UNLIKELY(cpu->current != task)) {
		note_mismatch(sched, cpu, event->time);
		begin_run(cpu, task, event, UNKNOWN_NS);
	}
	end_run(sched, cpu, event->time, event->state);
	task->left_at = event->time;
	task->cpu = task->last_cpu = event->cpu;
	task->phase = event->state == 'R'   ? PHASE_WAITING
		      : event->state == 'X' ? PHASE_DEAD
					    : PHASE_ASLEEP;
	/* A wake-up may overtake the switch that it undoes. It counts if no later one can come. */
	task->woken_while_running &= task->phase == PHASE_ASLEEP && sees_everything(sched) &&
				     event->time - task->woken_at < PLACEMENT_NS;
	if (task->phase == PHASE_WAITING || task->woken_while_running)
		start_waiting(task, event->time, task->phase == PHASE_WAITING,
			      task->phase == PHASE_WAITING ? NULL : task->wait.waker);
}

static void enter(struct sched *sched, struct cpu *cpu, struct task *task,
		  const struct sched_event *event)
{
	uint64_t delay_ns = event->tid && is_waiting(task)
				    ? end_wait(sched, task, event->cpu, event->time)
				    : UNKNOWN_NS;
	bool was_seen_to_leave = task->left_at != UNKNOWN_NS && task->phase != PHASE_RUNNING;
	begin_run(cpu, task, event, event->time);
	if (!event->tid)
		return;
	cpu->run.delay_ns = delay_ns;
	if (was_seen_to_leave && !was_lost(&sched->gaps, task->left_at, event->time) &&
	    !task->roams)
		cpu->run.off_cpu_ns = event->time - task->left_at;
	cpu->run.migrated = task->last_cpu != NO_ID && task->last_cpu != event->cpu;
	if (sched->observer->entered)
		sched->observer->entered(sched->observer->context, &task->public, event->cpu,
					 event->time, delay_ns != UNKNOWN_NS);
}

static void wake(struct sched *sched, struct task *task, const struct sched_event *event)
{
	const struct sched_task *waker =
		event->other == NO_ID ? NULL : &find_task(sched, event->other)->public;
	if (event->kind == SCHED_IS_BORN)
		task->public.parent_tid = event->other;
	if (task->phase == PHASE_RUNNING && task->cpu < sched->cpu_count &&
	    sched->cpus[task->cpu].current == task) {
		/* Only the first half of a wake-up from another CPU can overtake a switch. */
		task->woken_while_running =
			event->kind != SCHED_IS_QUEUED && event->cpu != task->cpu;
		task->woken_at = event->time;
		task->wait.waker = waker;
		return;
	}
	if (event->kind == SCHED_IS_QUEUED && task->phase == PHASE_ASLEEP &&
	    task->woken_while_running)
		task->phase = PHASE_WAITING;
	/* One that already waits is woken again if it was preempted on its way to sleep. */
	bool still_waits = task->phase == PHASE_WAITING && !task->left_sight &&
			   (event->kind == SCHED_IS_QUEUED || task->wait.after_preemption) &&
			   !was_lost(&sched->gaps, task->wait.start, event->time);
	if (still_waits && UNLIKELY(sched->coverage.some_cpus_only))
		still_waits = task->cpu == event->target_cpu && is_recorded(sched, task->cpu);
	if (!still_waits)
		start_waiting(task, event->time, false, waker);
	task->phase = PHASE_WAITING;
	task->cpu = event->target_cpu;
}

static void migrate(struct sched *sched, struct task *task, const struct sched_event *event)
{
	if (!is_waiting(task))
		return;
	/* On a CPU that was not recorded, it may run unseen. A wake-up only starts from there. */
	bool is_placement = !task->wait.after_preemption && !task->stays.count &&
			    event->other == task->cpu &&
			    event->time - task->wait.start < PLACEMENT_NS;
	if (UNLIKELY(sched->coverage.some_cpus_only ||
		     !sched->replay->recording->totals.complete)) {
		bool is_inside =
			is_recorded(sched, event->target_cpu) && is_recorded(sched, event->other);
		task->roams |= !is_inside;
		task->left_sight |=
			!is_inside && !(is_placement && is_recorded(sched, event->target_cpu));
	}
	if (task->stays.count < MAX_QUEUES)
		VEC_PUSH(&task->stays, (struct queue_stay){ event->other, event->time });
	task->cpu = event->target_cpu;
}

static void apply(struct sched *sched, const struct sched_event *event)
{
	struct cpu *cpu = &sched->cpus[event->cpu];
	struct task *task = task_of_event(sched, event);
	bool is_first_sight =
		!cpu->has_begun && (event->kind == SCHED_LEAVES || event->kind == SCHED_ENTERS ||
				    event->kind == SCHED_RUNS);
	if (UNLIKELY(is_first_sight)) {
		cpu->has_begun = true;
		sched_gaps_init(&cpu->gaps, sched->replay->recording, event->cpu);
		if (event->kind == SCHED_RUNS)
			begin_run(cpu, task, event, event->time);
	}
	if (event->kind == SCHED_LEAVES)
		leave(sched, cpu, task, event);
	else if (event->kind == SCHED_ENTERS)
		enter(sched, cpu, task, event);
	else if (event->kind == SCHED_MIGRATES)
		migrate(sched, task, event);
	else if (event->kind != SCHED_RUNS && event->tid)
		wake(sched, task, event);
}

static void trim_logs(struct sched *sched, uint64_t now)
{
	uint64_t oldest = now;
	VEC_FOR_EACH(entry, &sched->tasks) {
		const struct task *task = *entry;
		if (task->public.tid && task->phase == PHASE_WAITING)
			oldest = MIN(oldest, task->wait.start);
	}
	for (size_t i = 0; i < sched->cpu_count; i++)
		sched_log_trim(&sched->cpus[i].log, oldest, LONGEST_LOG);
	sched->events_since_trim = 0;
}

static struct error *apply_batch(void *context, const struct sched_event *events, size_t count)
{
	struct sched *sched = context;
	for (size_t i = 0; i < count; i++)
		if (LIKELY(events[i].cpu < sched->cpu_count))
			apply(sched, &events[i]);
	sched->events_since_trim += count;
	if (count && sched->events_since_trim > TRIM_EVERY + sched->tasks.count + sched->cpu_count)
		trim_logs(sched, events[count - 1].time);
	return sched->observer->paused ? sched->observer->paused(sched->observer->context) : NULL;
}

/* Whether the recording shows all that this CPU did, as one of a single program does not. */
static bool is_followed(const struct sched *sched, uint32_t number)
{
	return number < sched->cpu_count && sched->cpus[number].current &&
	       (!sched->cpus[number].missed_switches || sched->idle_was_seen) &&
	       !sched->cpus[number].current->leaves_unseen && !sched->coverage.some_tasks_only;
}

static void close_open_spans(struct sched *sched)
{
	uint64_t end = sched->replay->recording->totals.last_sample_time;
	VEC_FOR_EACH(entry, &sched->tasks) {
		struct task *task = *entry;
		uint32_t pid = map_get(&sched->pid_by_inner_pid, task->inner_pid);
		if (pid != MAP_ABSENT)
			task->public.pid = pid;
		/* Nothing shows that a task is still there if other CPUs could have taken it. */
		if (task->public.tid && task->phase == PHASE_WAITING &&
		    !sched->coverage.some_cpus_only && is_followed(sched, task->cpu) &&
		    task->wait.start < end && !task->leaves_unseen) {
			task->wait.is_open = true;
			end_wait(sched, task, task->cpu, end);
		}
	}
	for (uint32_t i = 0; i < sched->cpu_count; i++)
		if (is_followed(sched, i) && sched->cpus[i].run.start < end)
			end_run(sched, &sched->cpus[i], end, 0);
}

struct error *sched_replay(struct sched *sched, const struct sched_observer *observer)
{
	sched->observer = observer;
	TRY(sched_events_read(sched->replay, apply_batch, sched, &sched->coverage));
	close_open_spans(sched);
	return observer->paused ? observer->paused(observer->context) : NULL;
}

static void share_on(const struct sched *sched, uint32_t number, uint64_t from, uint64_t to,
		     sched_holder_sink *sink, void *context)
{
	static const struct cpu unrecorded;
	const struct cpu *cpu = number < sched->cpu_count ? &sched->cpus[number] : &unrecorded;
	bool is_known = cpu->current && cpu->run.start <= MAX(from, cpu->log.end) &&
			!sched->coverage.some_tasks_only &&
			!was_lost(&cpu->gaps, cpu->run.start, to);
	sched_log_share(&cpu->log, is_known ? cpu->current->public.name : UNKNOWN_NAME, from, to,
			sink, context);
}

void sched_share_wait(const struct sched *sched, const struct sched_wait *wait,
		      sched_holder_sink *sink, void *context)
{
	uint64_t from = wait->start;
	VEC_FOR_EACH(stay, &sched->tasks.items[wait->task->index]->stays) {
		share_on(sched, stay->cpu, from, stay->until, sink, context);
		from = stay->until;
	}
	share_on(sched, wait->cpu, from, wait->end, sink, context);
}

const struct sched_coverage *sched_coverage(const struct sched *sched)
{
	return &sched->coverage;
}

const struct sched_task *sched_task_at(const struct sched *sched, size_t index)
{
	return &sched->tasks.items[index]->public;
}

const char *sched_name(const struct sched *sched, uint32_t name)
{
	return name == UNKNOWN_NAME ? NULL : intern_key(&sched->names, name);
}
