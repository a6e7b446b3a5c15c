/* Picks the runs that a filter asks for, and sums them up by task and by CPU. */
#pragma once

#include "analysis/sched.h"
#include "profile/filter.h"

/* Why a task was off the CPU, by the state in which it left. */
enum absence {
	ABSENCE_SLEEP,
	ABSENCE_IO_WAIT,
	ABSENCE_PREEMPTED,
	ABSENCE_KINDS,
};

/* A sum of lengths, of which some may not be known. */
struct known_sum {
	uint64_t ns, known, unknown;
};

struct timehist_task {
	const struct sched_task *task;
	uint64_t sched_ins, migrations;
	struct known_sum run, delay, absences[ABSENCE_KINDS];
	uint64_t min_run_ns, avg_run_ns, max_run_ns; /* or UNKNOWN_NS */
	double run_error; /* standard error of the average, as a share of it; or NaN */

	double mean, squared_deviations;
	char last_state;
};

struct timehist_cpu {
	bool is_seen;
	uint64_t idle_ns; /* or UNKNOWN_NS */
	double idle_share;
	uint64_t seen_ns, unseen_ns;
};

struct timehist_sink {
	/* Either may be NULL. `switched` gets each run that ends in a switch. */
	void (*switched)(void *context, const struct sched_run *run);
	/* Each stretch of a CPU's time in which a task is known to have run. */
	void (*occupied)(void *context, const struct sched_run *run, struct time_range part);
	struct error *(*paused)(void *context);
	void *context;
};

/* All zeros is empty. */
struct timehist {
	struct sched *sched;
	VEC(struct timehist_task) tasks; /* in the end only those that ran, the busiest first */
	VEC(struct timehist_cpu) cpus;	 /* by number */
	uint64_t switches;		 /* not counting those from the idle task */
	struct known_sum run;
	uint64_t span_ns;
	size_t seen_cpus;

	const struct replay *replay;
	const struct sample_filter *filter;
	const struct timehist_sink *sink;
	time_ranges ranges; /* in order, and apart */
};

/* `replay` and `filter` must outlive it. */
MUST_CHECK struct error *timehist_init(struct timehist *timehist, const struct replay *replay,
				       const struct sample_filter *filter);
MUST_CHECK struct error *timehist_replay(struct timehist *timehist,
					 const struct timehist_sink *sink);
void timehist_free(struct timehist *timehist);

/* UNKNOWN_NS if there were lengths to add, and none was known. */
static inline uint64_t known_sum_ns(const struct known_sum *sum)
{
	return sum->unknown && !sum->known ? UNKNOWN_NS : sum->ns;
}

static inline uint64_t run_length(const struct sched_run *run)
{
	return run->start == UNKNOWN_NS ? UNKNOWN_NS : run->end - run->start;
}
