#include "capture/sampling.h"

#include <inttypes.h>

#include "capture/refusal.h"

enum {
	SHORTEST_CLOCK_PERIOD_NS = 10000, /* the kernel's timer fires no more often */
};

static uint64_t choose_frequency(uint64_t wanted, struct warnings *warnings)
{
	uint64_t most = takt_kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);
	if (wanted > most && wanted != FREQUENCY_MAX)
		warnings_add(
			warnings,
			"sampling at %" PRIu64 " Hz, the most that the kernel allows\n"
			"To allow more: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
			most, wanted);
	return MIN(wanted ? wanted : DEFAULT_FREQUENCY, most);
}

/* A shorter period would be recorded as asked, and so understate the time. */
static void limit_clock_rate(struct takt_event *event, struct warnings *warnings)
{
	struct perf_event_attr *attr = &event->attr;
	if (attr->type != PERF_TYPE_SOFTWARE || attr->config > PERF_COUNT_SW_TASK_CLOCK)
		return;
	uint64_t period = attr->freq ? 1000000000 / attr->sample_freq : attr->sample_period;
	if (period >= SHORTEST_CLOCK_PERIOD_NS)
		return;
	warnings_add(warnings, "sampling %s every %d ns, the kernel's shortest period", event->name,
		     SHORTEST_CLOCK_PERIOD_NS);
	attr->freq = 0;
	attr->sample_period = SHORTEST_CLOCK_PERIOD_NS;
}

/* An event's own period= or freq= comes before -c and -F. */
static void set_rate(struct perf_event_attr *attr, const struct sampling_options *options,
		     uint64_t frequency, struct warnings *warnings)
{
	uint64_t period = attr->sample_period ? attr->sample_period : options->period;
	if (period && !attr->freq) {
		/* With PERF_SAMPLE_PERIOD, software events would be sampled every time. */
		attr->sample_period = period;
		return;
	}
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (attr->freq) {
		attr->sample_freq = choose_frequency(attr->sample_freq, warnings);
		return;
	}
	attr->freq = (attr->type != PERF_TYPE_TRACEPOINT && attr->type != PERF_TYPE_BREAKPOINT) ||
		     options->frequency;
	attr->sample_period = attr->freq ? frequency : 1;
}

static uint64_t shared_fields(const struct takt_events *events,
			      const struct sampling_options *options, const struct target *target)
{
	uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (events->count > 1 || target->kind == TARGET_TASKS)
		fields |= PERF_SAMPLE_IDENTIFIER;
	if (options->call_graph != CALL_GRAPH_NONE)
		fields |= PERF_SAMPLE_CALLCHAIN;
	if (options->sample_cpu || target->kind == TARGET_CPUS)
		fields |= PERF_SAMPLE_CPU;
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].attr.type == PERF_TYPE_TRACEPOINT)
			fields |= PERF_SAMPLE_CPU;
	return fields;
}

struct error *sampling_check(const struct takt_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct takt_event *event = &events->items[i];
		if (event->samples_group)
			return error_usage(
				"cannot record %s: samples do not carry a group's counts\n"
				"Without S, each member takes samples of its own.",
				event->name);
	}
	return NULL;
}

void sampling_configure(struct takt_events *events, const struct sampling_options *options,
			const struct target *target, struct warnings *warnings)
{
	uint64_t frequency = choose_frequency(options->frequency, warnings);
	uint64_t fields = shared_fields(events, options, target);
	for (size_t i = 0; i < events->count; i++) {
		struct takt_event *event = &events->items[i];
		struct perf_event_attr *attr = &event->attr;
		attr->sample_type = fields;
		if (event->stacks == TAKT_STACKS_FP)
			attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		if (event->stacks == TAKT_STACKS_NONE)
			attr->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
		if (attr->type == PERF_TYPE_TRACEPOINT)
			attr->sample_type |= PERF_SAMPLE_RAW;
		attr->read_format =
			PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | PERF_FORMAT_LOST;
		attr->sample_id_all = 1;
		if (!event->names_inherit)
			attr->inherit = target->inherits;
		attr->disabled = event->leader == i;
		attr->enable_on_exec = attr->disabled && target->kind == TARGET_PROGRAM;
		attr->exclude_guest |= !event->names_guest;
		attr->mmap = attr->mmap2 = attr->build_id = i == 0 && !options->ignores_code;
		attr->comm = attr->comm_exec = attr->task = i == 0;
		set_rate(attr, options, frequency, warnings);
		limit_clock_rate(event, warnings);
	}
}
