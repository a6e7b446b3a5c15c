/*
 * Replays the scheduler: turns its events into runs and waits. A wait is the time from becoming
 * able to run until getting a CPU. What lost or missing events leave in doubt is unknown, never
 * guessed.
 */
#pragma once

#include "analysis/sched_events.h"
#include "analysis/sched_log.h"

#define UNKNOWN_NS UINT64_MAX

/* One thread's life: a reused id is a new task. It stays in place as long as the replay. */
struct sched_task {
	uint32_t index;		       /* counts up from 0, which is the idle task of every CPU */
	uint32_t tid, pid, parent_tid; /* the last two may be NO_ID */
	uint32_t name;		       /* its latest, for sched_name() */
};

struct sched_wait {
	const struct sched_task *task;
	uint64_t start, end;
	uint32_t cpu;
	bool after_preemption;		/* otherwise after a wake-up */
	bool is_open;			/* the recording ended first */
	const struct sched_task *waker; /* NULL after preemption, or if an interrupt woke it */
};

struct sched_run {
	const struct sched_task *task;
	uint64_t start, end; /* `start` may be UNKNOWN_NS */
	uint32_t cpu;
	char state;	     /* it left in this; 0 if the recording ended first */
	bool migrated;	     /* its run before was on another CPU */
	uint64_t delay_ns;   /* of the wait before it, or UNKNOWN_NS */
	uint64_t off_cpu_ns; /* since its last run, or UNKNOWN_NS */
};

/* Called in time order, one at a time; any may be NULL. Only `ran` hears of the idle task. */
struct sched_observer {
	void (*entered)(void *context, const struct sched_task *task, uint32_t cpu, uint64_t time,
			bool delay_is_known);
	void (*waited)(void *context, const struct sched_wait *wait);
	void (*ran)(void *context, const struct sched_run *run);
	/* After each batch of calls. An error ends the replay. */
	struct error *(*paused)(void *context);
	void *context;
};

struct sched;

/* `replay` must outlive it. */
struct sched *sched_new(const struct replay *replay);
void sched_free(struct sched *sched);
MUST_CHECK struct error *sched_replay(struct sched *sched, const struct sched_observer *observer);

/* During `waited`: shares the wait out among the names that held the CPUs it queued on. */
void sched_share_wait(const struct sched *sched, const struct sched_wait *wait,
		      sched_holder_sink *sink, void *context);

/* Known from the first call to the observer on. */
const struct sched_coverage *sched_coverage(const struct sched *sched);
const struct sched_task *sched_task_at(const struct sched *sched, size_t index);
/* Names count up from 0, which is the idle task's. NULL for UNKNOWN_NAME. */
const char *sched_name(const struct sched *sched, uint32_t name);
