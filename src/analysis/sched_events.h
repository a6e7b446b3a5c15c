/* A recording's scheduler events in time order, the same whichever kernel made them. */
#pragma once

#include "perfdata/sample.h"
#include "profile/replay.h"

enum {
	COMM_SIZE = 16
};

enum sched_event_kind {
	SCHED_LEAVES,	 /* its CPU, in `state`; `other` is its id in the namespace of `pid` */
	SCHED_ENTERS,	 /* a CPU */
	SCHED_WAKES,	 /* `other` is the waker, or NO_ID for an interrupt */
	SCHED_IS_QUEUED, /* the second half of a wake-up, if both are recorded */
	SCHED_IS_BORN,	 /* and wakes; `other` is its parent */
	SCHED_MIGRATES,	 /* from the CPU `other` to `target_cpu` */
	SCHED_RUNS,	 /* only shows who is on a CPU */
};

/* Thread 0 is any CPU's idle task. What is not known is NO_ID. */
struct sched_event {
	uint64_t time;
	uint32_t tid, pid;
	uint32_t cpu; /* below MAX_CPUS */
	uint32_t other, target_cpu;
	uint8_t kind;
	char state;	      /* as ps shows it: R if it can still run, X if it has ended */
	char comm[COMM_SIZE]; /* empty if not known */
};

/* What the recording can show. */
struct sched_coverage {
	bool has_wakeups, has_births;
	bool some_cpus_only, some_tasks_only;
	bool from_switch_records; /* as an ordinary user gets them */
	uint64_t unreadable_events;
};

/* What that leaves unknown, and how to see it, in sentences; NULL if nothing. */
const char *sched_coverage_lack(const struct sched_coverage *coverage);

typedef struct error *sched_event_sink(void *context, const struct sched_event *events,
				       size_t count);

/* Fails, with how to make one, unless this is a recording of the scheduler. */
MUST_CHECK struct error *sched_events_read(const struct replay *replay, sched_event_sink *sink,
					   void *context, struct sched_coverage *coverage);
