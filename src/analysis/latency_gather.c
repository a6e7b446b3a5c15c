#include "analysis/latency_gather.h"

#include <ctype.h>

#include "base/buffer.h"

enum {
	SPARE_HOLDER_SLOTS = 1 << 19
};

/* "worker-12" is in the pool "worker-*". */
static uint32_t find_pool(struct intern_table *pools, const char *name)
{
	AUTO(buffer_free) struct buffer pool = { 0 };
	for (; *name; name++) {
		if (!isdigit((unsigned char)*name))
			buffer_add_char(&pool, *name);
		else if (!isdigit((unsigned char)name[1]))
			buffer_add_char(&pool, '*');
	}
	const char *text = buffer_string(&pool);
	return intern(pools, text, pool.size);
}

uint32_t latency_label_of(struct latency_gathering *gathering, uint32_t name)
{
	if (gathering->options->grouping != LATENCY_BY_POOL || name == UNKNOWN_NAME)
		return name;
	struct latency *result = gathering->result;
	for (uint32_t next = (uint32_t)gathering->pool_of_name.count; next <= name; next++)
		VEC_PUSH(&gathering->pool_of_name,
			 find_pool(&result->pool_names, sched_name(result->sched, next)));
	return gathering->pool_of_name.items[name];
}

const char *latency_label_text(const struct latency_gathering *gathering, uint32_t label)
{
	if (gathering->options->grouping != LATENCY_BY_POOL || label == UNKNOWN_NAME)
		return sched_name(gathering->result->sched, label);
	return intern_key(&gathering->result->pool_names, label);
}

static inline struct task_tally *tally_of(struct latency_gathering *gathering,
					  const struct sched_task *task)
{
	while (UNLIKELY(task->index >= gathering->tasks.count))
		VEC_PUSH(&gathering->tasks, (struct task_tally){ .counts.min_ns = UINT64_MAX });
	return &gathering->tasks.items[task->index];
}

static bool takes_cpu(const struct latency_gathering *gathering, uint32_t cpu)
{
	const id_list *cpus = &gathering->options->cpus;
	return !cpus->count || id_list_contains(cpus, cpu);
}

static inline bool takes(const struct latency_gathering *gathering, uint32_t cpu, uint64_t time)
{
	return LIKELY(!gathering->is_filtered) ||
	       (takes_cpu(gathering, cpu) && time_ranges_contain(&gathering->ranges, time));
}

static void count_entry(void *context, const struct sched_task *task, uint32_t cpu, uint64_t time,
			bool delay_is_known)
{
	if (!takes(context, cpu, time))
		return;
	struct latency_counts *counts = &tally_of(context, task)->counts;
	counts->switches++;
	counts->unknown_delays += !delay_is_known;
}

static void count_run(void *context, const struct sched_run *run)
{
	struct latency_gathering *gathering = context;
	if (!run->task->index)
		return;
	if (UNLIKELY(run->start == UNKNOWN_NS)) {
		if (takes(gathering, run->cpu, run->end))
			tally_of(gathering, run->task)->counts.unknown_runs++;
		return;
	}
	uint64_t ns = run->end - run->start;
	if (gathering->is_filtered) {
		ns = time_ranges_cover(&gathering->ranges, run->start, run->end);
		if (!ns || !takes_cpu(gathering, run->cpu))
			return;
	}
	struct latency_counts *counts = &tally_of(gathering, run->task)->counts;
	counts->runtime_ns += ns;
	counts->known_runs++;
}

static void count_holder(void *context, uint32_t name, uint64_t ns)
{
	struct latency_gathering *gathering = context;
	holder_tally_add(gathering->sharing, latency_label_of(gathering, name), ns,
			 &gathering->spare_slots);
}

static void count_holder_by_name(void *tally, uint32_t name, uint64_t ns)
{
	holder_tally_add(tally, name, ns, NULL);
}

static bool is_longer(uint64_t ns, const struct worst_wait *other)
{
	return ns > other->wait.end - other->wait.start;
}

static void keep_worst(struct latency_gathering *gathering, const struct sched_wait *wait)
{
	struct worst_wait kept = { *wait, wait->waker ? wait->waker->name : UNKNOWN_NAME };
	sched_share_wait(gathering->result->sched, wait, count_holder_by_name, &kept.holders);
	if (gathering->worst.count == gathering->options->most_worst)
		holder_tally_free(&gathering->worst.items[--gathering->worst.count].holders);
	VEC_PUSH(&gathering->worst, kept);
	struct worst_wait *place = VEC_LAST(&gathering->worst);
	for (; place > gathering->worst.items && is_longer(wait->end - wait->start, place - 1);
	     place--)
		*place = place[-1];
	*place = kept;
}

static void count_wait(void *context, const struct sched_wait *wait)
{
	struct latency_gathering *gathering = context;
	if (!takes(gathering, wait->cpu, wait->end))
		return;
	struct task_tally *tally = tally_of(gathering, wait->task);
	struct latency_counts *counts = &tally->counts;
	uint64_t ns = wait->end - wait->start;
	if (ns > MAX(counts->after_wakeup.max_ns, counts->after_preemption.max_ns) ||
	    !counts->max_at_ns)
		counts->max_at_ns = wait->end;
	counts->min_ns = MIN(counts->min_ns, ns);
	counts->open_waits += wait->is_open;
	struct latency_delays *delays =
		wait->after_preemption ? &counts->after_preemption : &counts->after_wakeup;
	delays->count++;
	delays->total_ns += ns;
	delays->max_ns = MAX(delays->max_ns, ns);
	delay_tally_add(&tally->delays, ns);

	gathering->sharing = &tally->holders;
	sched_share_wait(gathering->result->sched, wait, count_holder, gathering);
	if (UNLIKELY(gathering->worst.count < gathering->options->most_worst ||
		     (gathering->worst.count && is_longer(ns, VEC_LAST(&gathering->worst)))))
		keep_worst(gathering, wait);
}

struct error *latency_gather(struct latency_gathering *gathering, const struct replay *replay)
{
	const struct latency_options *options = gathering->options;
	TRY(parse_time_ranges(options->time, replay->recording, &gathering->ranges));
	gathering->is_filtered = options->time || options->cpus.count;
	gathering->spare_slots = SPARE_HOLDER_SLOTS;
	return sched_replay(gathering->result->sched,
			    &(struct sched_observer){ .entered = count_entry,
						      .waited = count_wait,
						      .ran = count_run,
						      .context = gathering });
}

void latency_gathering_free(struct latency_gathering *gathering)
{
	VEC_FOR_EACH(tally, &gathering->tasks) {
		delay_tally_free(&tally->delays);
		holder_tally_free(&tally->holders);
	}
	VEC_FOR_EACH(worst, &gathering->worst)
		holder_tally_free(&worst->holders);
	VEC_FREE(&gathering->tasks);
	VEC_FREE(&gathering->worst);
	VEC_FREE(&gathering->pool_of_name);
	VEC_FREE(&gathering->ranges);
}
