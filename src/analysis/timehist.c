#include "analysis/timehist.h"

#include <math.h>

static inline struct time_range overlap(const struct time_range *range, uint64_t from, uint64_t to)
{
	return (struct time_range){ MAX(from, range->from), range->to < to ? range->to + 1 : to };
}

struct error *timehist_init(struct timehist *timehist, const struct replay *replay,
			    const struct sample_filter *filter)
{
	const struct recording *recording = replay->recording;
	*timehist = (struct timehist){ sched_new(replay), .replay = replay, .filter = filter };
	for (size_t i = 0; i < recording->cpus.count; i++)
		VEC_PUSH(&timehist->cpus, (struct timehist_cpu){ 0 });
	TRY(parse_time_ranges(filter->time, recording, &timehist->ranges));
	timehist->span_ns =
		time_ranges_cover(&timehist->ranges, recording->totals.first_sample_time,
				  recording->totals.last_sample_time);
	return NULL;
}

void timehist_free(struct timehist *timehist)
{
	sched_free(timehist->sched);
	VEC_FREE(&timehist->tasks);
	VEC_FREE(&timehist->cpus);
	VEC_FREE(&timehist->ranges);
}

static inline bool is_asked_for(const id_list *ids, uint32_t id)
{
	return !ids->count || id_list_contains(ids, id);
}

static bool takes_task(const struct timehist *timehist, const struct sched_task *task)
{
	const struct sample_filter *filter = timehist->filter;
	return is_asked_for(&filter->tids, task->tid) &&
	       is_asked_for(&filter->pids, task->tid ? task->pid : 0) &&
	       (!filter->comms.count ||
		sample_filter_takes_comm(filter, sched_name(timehist->sched, task->name),
					 task->tid));
}

/* How much of the `length` before `end` lies in the chosen times. */
static inline uint64_t chosen_part(const struct timehist *timehist, uint64_t end, uint64_t length)
{
	if (length == UNKNOWN_NS || !timehist->filter->time)
		return length;
	return time_ranges_cover(&timehist->ranges, end - length, end);
}

static inline void add_length(struct known_sum *sum, uint64_t ns)
{
	if (ns == UNKNOWN_NS) {
		sum->unknown++;
	} else {
		sum->known++;
		sum->ns += ns;
	}
}

static void add_run(struct timehist_task *row, uint64_t ns)
{
	add_length(&row->run, ns);
	if (ns == UNKNOWN_NS)
		return;
	row->min_run_ns = MIN(row->min_run_ns, ns);
	row->max_run_ns = MAX(row->max_run_ns, ns);
	/* Welford's method, which loses no digits when the runs are nearly equal. */
	double deviation = (double)ns - row->mean;
	row->mean += deviation / (double)row->run.known;
	row->squared_deviations += deviation * ((double)ns - row->mean);
}

static void add_absence(const struct timehist *timehist, struct timehist_task *row,
			const struct sched_run *run, char left_in)
{
	uint64_t start = run->start == UNKNOWN_NS ? run->end : run->start;
	bool can_place = run->start != UNKNOWN_NS || !timehist->filter->time;
	add_length(&row->delay,
		   can_place ? chosen_part(timehist, start, run->delay_ns) : UNKNOWN_NS);
	if (!left_in)
		return;
	enum absence kind = left_in == 'R'   ? ABSENCE_PREEMPTED
			    : left_in == 'D' ? ABSENCE_IO_WAIT
					     : ABSENCE_SLEEP;
	add_length(&row->absences[kind],
		   can_place ? chosen_part(timehist, start, run->off_cpu_ns) : UNKNOWN_NS);
}

static struct timehist_task *row_of(struct timehist *timehist, const struct sched_task *task)
{
	while (UNLIKELY(timehist->tasks.count <= task->index))
		VEC_PUSH(&timehist->tasks, (struct timehist_task){ .min_run_ns = UNKNOWN_NS });
	return &timehist->tasks.items[task->index];
}

static void report_occupation(const struct timehist *timehist, const struct sched_run *run)
{
	VEC_FOR_EACH(range, &timehist->ranges) {
		struct time_range part = overlap(range, run->start, run->end);
		if (part.from < part.to)
			timehist->sink->occupied(timehist->sink->context, run, part);
	}
}

static void take_run(void *context, const struct sched_run *run)
{
	struct timehist *timehist = context;
	const struct timehist_sink *sink = timehist->sink;
	struct timehist_task *row = row_of(timehist, run->task);
	char left_in = row->last_state;
	row->last_state = run->state;
	if (!is_asked_for(&timehist->filter->cpus, run->cpu))
		return;

	uint64_t ns = chosen_part(timehist, run->end, run_length(run));
	bool ends_inside =
		!timehist->filter->time || time_ranges_contain(&timehist->ranges, run->end);
	bool is_inside = ends_inside || (ns && ns != UNKNOWN_NS);
	struct timehist_cpu *cpu = &timehist->cpus.items[run->cpu];
	cpu->is_seen = true;
	if (ns != UNKNOWN_NS) {
		cpu->seen_ns += ns;
		cpu->idle_ns += run->task->tid ? 0 : ns;
	}
	if (!is_inside || !takes_task(timehist, run->task))
		return;
	if (run->state && ends_inside && sink->switched)
		sink->switched(sink->context, run);
	if (!run->task->tid)
		return;

	if (sink->occupied && ns != UNKNOWN_NS)
		report_occupation(timehist, run);
	row->task = run->task;
	row->sched_ins++;
	row->migrations += run->migrated;
	add_run(row, ns);
	add_absence(timehist, row, run, left_in);
	add_length(&timehist->run, ns);
	timehist->switches += run->state && ends_inside;
}

static struct error *pause_sink(void *context)
{
	const struct timehist_sink *sink = ((struct timehist *)context)->sink;
	return sink->paused ? sink->paused(sink->context) : NULL;
}

static int busiest_first(const void *left, const void *right)
{
	const struct timehist_task *a = left, *b = right;
	return a->run.ns != b->run.ns ? COMPARE(b->run.ns, a->run.ns)
				      : COMPARE(a->task->index, b->task->index);
}

static void finish_tasks(struct timehist *timehist)
{
	size_t kept = 0;
	VEC_FOR_EACH(row, &timehist->tasks) {
		if (!row->task)
			continue;
		double runs = (double)row->run.known;
		row->avg_run_ns = row->run.known ? row->run.ns / row->run.known : UNKNOWN_NS;
		row->max_run_ns = row->run.known ? row->max_run_ns : UNKNOWN_NS;
		row->run_error =
			row->run.known > 1 && row->run.ns
				? sqrt(row->squared_deviations / (runs - 1) / runs) / row->mean
				: NAN;
		timehist->tasks.items[kept++] = *row;
	}
	timehist->tasks.count = kept;
	VEC_SORT(&timehist->tasks, busiest_first);
}

static void finish_cpus(struct timehist *timehist)
{
	bool follows_one_program = sched_coverage(timehist->sched)->from_switch_records;
	VEC_FOR_EACH(cpu, &timehist->cpus) {
		timehist->seen_cpus += cpu->is_seen;
		cpu->unseen_ns = timehist->span_ns - MIN(timehist->span_ns, cpu->seen_ns);
		if (!cpu->seen_ns || !timehist->span_ns || (follows_one_program && !cpu->idle_ns))
			cpu->idle_ns = UNKNOWN_NS;
		else
			cpu->idle_share = (double)cpu->idle_ns / (double)timehist->span_ns;
	}
}

struct error *timehist_replay(struct timehist *timehist, const struct timehist_sink *sink)
{
	timehist->sink = sink;
	struct sched_observer observer = { .ran = take_run,
					   .paused = pause_sink,
					   .context = timehist };
	TRY(sched_replay(timehist->sched, &observer));
	finish_tasks(timehist);
	finish_cpus(timehist);
	return NULL;
}
