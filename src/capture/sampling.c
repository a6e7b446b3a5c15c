#include "capture/sampling.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/refusal.h"
#include "unwind/unwinder.h"

enum {
	SHORTEST_CLOCK_PERIOD_NS = 10000, /* the kernel's timer fires no more often */
	MOST_UNWOUND_HZ = 10000,	  /* unless the user asks for it */
	DWARF_STACK_BYTES = 8192,	  /* as in perf */
	/* The recorder may have to wait this long for a CPU while all are busy. */
	BUFFERED_MS = 32,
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
	if (!takt_event_is_clock(attr))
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
	if (options->sample_cpu || target->kind == TARGET_CPUS)
		fields |= PERF_SAMPLE_CPU;
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].attr.type == PERF_TYPE_TRACEPOINT)
			fields |= PERF_SAMPLE_CPU;
	return fields;
}

/* Samples a second on one CPU. No other event comes much faster than a CPU's cycles. */
static uint64_t highest_rate(const struct perf_event_attr *attr)
{
	const uint64_t ns_per_second = 1000000000;
	if (attr->freq)
		return attr->sample_freq;
	return (takt_event_is_clock(attr) ? 1 : 5) * ns_per_second / attr->sample_period + 1;
}

uint64_t sampling_stack_rate(const struct takt_events *events)
{
	uint64_t bytes = 0;
	for (size_t i = 0; i < events->count; i++)
		bytes += events->items[i].attr.sample_stack_user *
			 highest_rate(&events->items[i].attr);
	return bytes;
}

/* An ordinary user on a machine with many CPUs gets small buffers, and so a lower rate. */
static uint64_t stack_copy_frequency(const struct sampling_options *options,
				     const struct target *target)
{
	struct rlimit limit;
	if (geteuid() == 0 || options->buffer_bytes || getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
		return STACK_COPY_FREQUENCY;
	uint64_t lockable = MIN(limit.rlim_cur, UINT32_MAX) / MAX(target->cpus.count, 1) +
			    (takt_kernel_setting("perf_event_mlock_kb", 516) << 10);
	uint64_t frequency = STACK_COPY_FREQUENCY;
	while (frequency > STACK_COPY_FREQUENCY / 4 &&
	       frequency * MOST_STACK_BYTES * BUFFERED_MS / 1000 > lockable)
		frequency /= 2;
	return frequency;
}

static enum call_graph wanted_stacks(const struct takt_event *event,
				     const struct sampling_options *options)
{
	enum call_graph mode = event->stacks == TAKT_STACKS_FP	    ? CALL_GRAPH_FP
			       : event->stacks == TAKT_STACKS_DWARF ? CALL_GRAPH_DWARF
			       : event->stacks == TAKT_STACKS_NONE  ? CALL_GRAPH_NONE
								    : options->call_graph;
	return mode != CALL_GRAPH_NONE && unwind_arch_named(NULL) == UNWIND_UNSUPPORTED
		       ? CALL_GRAPH_FP
		       : mode;
}

static bool copies_stack(enum call_graph mode)
{
	return mode != CALL_GRAPH_FP && mode != CALL_GRAPH_NONE;
}

static void set_stacks(struct takt_event *event, const struct sampling_options *options,
		       struct warnings *warnings)
{
	struct perf_event_attr *attr = &event->attr;
	enum call_graph mode = wanted_stacks(event, options);
	uint32_t bytes = mode != CALL_GRAPH_DWARF
				 ? MOST_STACK_BYTES
				 : (attr->sample_stack_user ?: options->stack_bytes ?: DWARF_STACK_BYTES);
	attr->sample_stack_user = 0;
	if (mode != CALL_GRAPH_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (!copies_stack(mode))
		return;
	if (mode == CALL_GRAPH_BEST && highest_rate(attr) > MOST_UNWOUND_HZ + 1) {
		warnings_add(
			warnings,
			"stacks follow frame pointers where samples may come too fast to unwind\n"
			"To unwind them all the same, give -g.");
		return;
	}
	if (options->buffer_bytes && options->buffer_bytes / FEWEST_COPIES_IN_BUFFER < bytes) {
		bytes = (uint32_t)(options->buffer_bytes / FEWEST_COPIES_IN_BUFFER);
		warnings_add(warnings, "the buffer is so small that stacks end after %u bytes",
			     bytes);
	}
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = unwind_register_mask(unwind_arch_named(NULL));
	attr->sample_stack_user = (bytes + 7) & ~7U;
	/* When unwinding live, the kernel's user chain serves for 32-bit programs. */
	attr->exclude_callchain_user = mode == CALL_GRAPH_DWARF;
}

struct error *sampling_check(const struct takt_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct takt_event *event = &events->items[i];
		if (event->samples_group)
			return error_usage(
				"cannot record %s: samples do not carry a group's counts\n"
				"Leave out S, and each member takes samples of its own. For the "
				"counts,\n"
				"use perf record: takt report reads its file.",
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
		bool is_slowed = !options->frequency && copies_stack(wanted_stacks(event, options));
		set_rate(attr, options,
			 is_slowed ? MIN(frequency, stack_copy_frequency(options, target))
				   : frequency,
			 warnings);
		limit_clock_rate(event, warnings);
		set_stacks(event, options, warnings);
		/* perf reads unwind tables through the mappings of data. */
		events->items[0].attr.mmap_data |= attr->exclude_callchain_user;
	}
}
