#include "capture/recorder.h"

#include <inttypes.h>
#include <unistd.h>

#include "capture/destination.h"
#include "capture/launch.h"
#include "capture/live_stacks.h"
#include "capture/monotonic.h"
#include "capture/priority.h"
#include "capture/repeats.h"
#include "capture/stack_samples.h"
#include "capture/synthesize.h"
#include "capture/tasks.h"
#include "capture/tracing_data.h"
#include "capture/watcher.h"
#include "lib/event_traits.h"
#include "perfdata/writer.h"

enum {
	/* Mappings do not wake the recorder, which must see them before their files can vanish. */
	SHORTEST_WAIT_MS = 4,
	LONGEST_WAIT_MS = 32,
	BUSY_WAIT_MS = 8, /* stack copies fill a ring quickly */
	MANY_TASKS = 50,
	FEW_PERIODS = 5,
	FLUSH_MS = 200,
	FLUSH_BYTES = 256 << 10,
};

struct recorder {
	const struct recorder_options *options;
	struct warnings *warnings;
	struct launch launch;
	struct target target;
	struct sampler sampler;
	struct repeats repeats;
	struct destination destination;
	struct synthesis synthesis;
	struct writer *writer;
	struct keeper *keeper;
	struct watcher *watcher;
	struct live_stacks *stacks; /* NULL if no event is unwound */
	uint64_t passes, passes_delivered, passes_at_round;
	struct buffer batch;
	uint64_t lost_by_descriptors;
};

void recorder_options_free(struct recorder_options *options)
{
	target_options_free(&options->target);
	takt_events_free(&options->events);
}

static struct error *start_writer(struct recorder *recorder, char **command_line)
{
	const struct sampler *sampler = &recorder->sampler;
	size_t count = sampler->events.count;
	AUTO(buffer_free) struct buffer tracing_data = { 0 };
	TRY(tracing_data_collect(&sampler->events, &tracing_data));

	AUTO_FREE struct writer_event *events = xcalloc(count, sizeof(*events));
	AUTO_FREE uint64_t *ids = xcalloc(sampler->descriptors.count, sizeof(*ids));
	for (size_t i = 0, used = 0; i < count; i++) {
		const struct takt_event *event = &sampler->events.items[i];
		events[i] = (struct writer_event){ stored_attr(event->attr), event->name,
						   event->leader, ids + used };
		VEC_FOR_EACH(descriptor, &sampler->descriptors)
			if (descriptor->event == i)
				ids[used + events[i].id_count++] = descriptor->id;
		used += events[i].id_count;
	}
	struct writer_setup setup = {
		.fd = recorder->destination.fd,
		.is_pipe = recorder->destination.is_pipe,
		.compression = recorder->options->compression,
		.events = events,
		.event_count = count,
		.command_line = command_line,
		.tracing_data = &tracing_data,
	};
	return writer_start(&setup, &recorder->writer);
}

/* Every record of the kernel's types passes through here. Leaves `records` empty. */
static void deliver(struct recorder *recorder, struct buffer *records)
{
	watcher_see(recorder->watcher, records);
	writer_add(recorder->writer, records->data, records->size);
	records->size = 0;
}

/* For records as the kernel makes them, with any stack copies still in them. */
static void take_in(struct recorder *recorder, struct buffer *records)
{
	if (recorder->stacks)
		live_stacks_divert(recorder->stacks, records);
	deliver(recorder, records);
}

static void end_pass(struct recorder *recorder, bool is_last)
{
	recorder->passes++;
	if (recorder->stacks) {
		live_stacks_end_pass(recorder->stacks, is_last);
		recorder->passes_delivered =
			live_stacks_collect(recorder->stacks, &recorder->batch);
		deliver(recorder, &recorder->batch);
	}
	watcher_end_pass(recorder->watcher,
			 recorder->stacks ? recorder->passes - recorder->passes_delivered : 0);
}

/* A round's promise has to wait for samples that are still being unwound. */
static void end_round(struct recorder *recorder)
{
	if (recorder->stacks && recorder->passes_delivered <= recorder->passes_at_round)
		return;
	writer_end_round(recorder->writer);
	recorder->passes_at_round = recorder->passes;
}

static void drain_rings(struct recorder *recorder)
{
	struct sampler *sampler = &recorder->sampler;
	for (size_t ring = 0; ring < sampler->ring_count; ring++) {
		if (recorder->stacks)
			live_stacks_take(recorder->stacks, &sampler->rings[ring], &recorder->batch);
		else
			ring_take(&sampler->rings[ring], &recorder->batch);
		if (sampler->may_repeat)
			repeats_remove(&recorder->repeats, recorder->synthesis.sample_type,
				       &recorder->batch);
		take_in(recorder, &recorder->batch);
	}
}

static void describe_system(struct recorder *recorder)
{
	struct synthesis *synthesis = &recorder->synthesis;
	const struct takt_events *events = &recorder->sampler.events;
	bool sees_kernel = false;
	for (size_t i = 0; i < events->count; i++)
		sees_kernel |= !events->items[i].attr.exclude_kernel;
	if (sees_kernel && !synthesis->ignores_code)
		synthesize_kernel(synthesis);
	if (!synthesis->ignores_code)
		synthesize_vdso_id(synthesis);
	if (recorder->target.kind == TARGET_PROGRAM)
		synthesize_name(synthesis, recorder->launch.pid, recorder->launch.pid, "takt-exec");
	writer_add_own(recorder->writer, synthesis->build_ids.data, synthesis->build_ids.size);
	deliver(recorder, &synthesis->records);
}

struct error *recorder_open(const struct recorder_options *options, char **program,
			    char **command_line, struct warnings *warnings, struct recorder **out)
{
	struct recorder *recorder = *out = xcalloc(1, sizeof(*recorder));
	struct sampler *sampler = &recorder->sampler;
	recorder->options = options;
	recorder->warnings = warnings;
	recorder->destination = DESTINATION_NONE;
	/* First, so that Ctrl-C still ends the wait for the reader of a FIFO. */
	TRY(destination_open(&recorder->destination, options->output));
	TRY(launch_prepare(&recorder->launch, program, strcmp(options->output, "-") == 0));
	priority_claim(&recorder->launch);
	TRY(target_resolve(&options->target, recorder->launch.pid, &recorder->target));
	TRY(sampler_open(sampler, &options->events, &options->sampling, &recorder->target,
			 warnings));
	if (sampler->may_repeat)
		repeats_init(&recorder->repeats, sampler);
	TRY(start_writer(recorder, command_line));
	recorder->synthesis.sample_type = stored_attr(sampler->events.items[0].attr).sample_type;
	recorder->synthesis.id = sampler->descriptors.items[0].id;
	recorder->synthesis.ignores_code = options->sampling.ignores_code;
	recorder->synthesis.maps_data = sampler->events.items[0].attr.mmap_data;
	recorder->keeper = keeper_new(sampler->descriptors.count, warnings);
	recorder->watcher = watcher_new(recorder->synthesis.sample_type,
					options->sampling.ignores_code ? NULL : recorder->keeper);
	VEC_FOR_EACH(descriptor, &sampler->descriptors)
		watcher_expect(
			recorder->watcher, descriptor->id,
			stored_attr(sampler->events.items[descriptor->event].attr).sample_type);
	recorder->stacks =
		live_stacks_new(sampler, (struct file_source){ keeper_lend, recorder->keeper });
	describe_system(recorder);
	/* A disk that is already full must show before an earlier recording is set aside. */
	return recorder->destination.is_pipe ? NULL : writer_flush(recorder->writer);
}

static void list_running(struct target *target, id_list *out)
{
	if (target->kind == TARGET_CPUS)
		list_processes(out);
	if (target->kind != TARGET_TASKS)
		return;
	target_refresh(target);
	AUTO(map_free) struct map listed = { 0 };
	VEC_FOR_EACH(task, &target->tasks) {
		if (map_get(&listed, task->pid) == MAP_ABSENT)
			VEC_PUSH(out, (uint32_t)task->pid);
		map_put(&listed, task->pid, 0);
	}
}

/* Done with the events enabled, so that each change is either seen here or reported. */
static void describe_running(struct recorder *recorder)
{
	id_list pids = { 0 };
	size_t hidden = 0;
	list_running(&recorder->target, &pids);
	VEC_FOR_EACH(pid, &pids) {
		hidden += !synthesize_process(&recorder->synthesis, (pid_t)*pid);
		take_in(recorder, &recorder->synthesis.records);
		drain_rings(recorder);
	}
	VEC_FREE(&pids);
	if (hidden)
		warnings_add(recorder->warnings,
			     "some code will have no names: the mappings of %zu process%s may not "
			     "be read%s",
			     hidden, hidden == 1 ? "" : "es",
			     geteuid() ? "\nRun the command with sudo." : "");
}

static void write_notes(struct recorder *recorder)
{
	keeper_take_notes(recorder->keeper, &recorder->batch);
	writer_add_own(recorder->writer, recorder->batch.data, recorder->batch.size);
	recorder->batch.size = 0;
}

static struct error *follow(struct recorder *recorder)
{
	const struct record_counts *counts = watcher_counts(recorder->watcher);
	uint64_t flushed_at = monotonic_ms();
	for (int wait_ms = 0;;) {
		struct sampler_news news =
			sampler_wait(&recorder->sampler, recorder->launch.signals, wait_ms);
		if ((news.other_is_readable && launch_check(&recorder->launch)) ||
		    (news.all_tasks_ended && !recorder->launch.pid))
			return NULL;
		uint64_t changes = counts->changes;
		uint64_t samples = counts->samples;
		drain_rings(recorder);
		end_pass(recorder, false);
		wait_ms = counts->changes == changes ? MIN(2 * wait_ms, LONGEST_WAIT_MS) : 0;
		if (recorder->stacks && counts->samples != samples)
			wait_ms = MIN(wait_ms, BUSY_WAIT_MS);
		wait_ms = MAX(wait_ms, SHORTEST_WAIT_MS);
		if (writer_pending(recorder->writer) >= FLUSH_BYTES ||
		    monotonic_ms() - flushed_at >= FLUSH_MS) {
			write_notes(recorder);
			end_round(recorder);
			TRY(writer_flush(recorder->writer));
			flushed_at = monotonic_ms();
		}
	}
}

static struct error *explain_write_failure(const struct recorder *recorder, struct error *error)
{
	if (!error || recorder->destination.is_pipe)
		return error;
	return error_hint(error, "What was recorded until then is in %s, and can be read.",
			  recorder->options->output);
}

struct error *recorder_run(struct recorder *recorder)
{
	sampler_enable(&recorder->sampler);
	describe_running(recorder);
	TRY(launch_start(&recorder->launch));
	TRY(destination_commit(&recorder->destination));
	struct error *error = follow(recorder);
	sampler_disable(&recorder->sampler);
	drain_rings(recorder);
	end_pass(recorder, true);
	return explain_write_failure(recorder, error ? error : writer_flush(recorder->writer));
}

/* The kernel reports a loss only with its next record, which may never come. */
static void write_loss(struct recorder *recorder, const struct descriptor *descriptor,
		       uint64_t lost)
{
	struct buffer *out = &recorder->batch;
	size_t start = put_record_begin(out, PERF_RECORD_LOST_SAMPLES, 0);
	put_u64(out, lost);
	put_sample_id(out, recorder->synthesis.sample_type, descriptor->id);
	put_record_end(out, start);
	deliver(recorder, out);
	recorder->lost_by_descriptors += lost;
}

/* Running time includes the time in code that is not counted. */
static bool counts_while_running(const struct perf_event_attr *attr)
{
	return !attr->exclude_user && !attr->exclude_kernel && !attr->exclude_host;
}

/* Each task's clock starts anew, so on average half a period of its time gets no sample. */
static void warn_of_short_tasks(struct recorder *recorder, uint64_t running_ns)
{
	const struct perf_event_attr *first = &recorder->sampler.events.items[0].attr;
	uint64_t tasks = watcher_counts(recorder->watcher)->exits;
	if (!takt_event_is_clock(first) || !first->inherit || tasks < MANY_TASKS)
		return;
	uint64_t period = first->freq ? 1000000000 / first->sample_freq : first->sample_period;
	if (running_ns / tasks / FEW_PERIODS < period)
		warnings_add(recorder->warnings,
			     "the samples miss part of %.0f ms of CPU time: %" PRIu64
			     " tasks ran for only %.2f ms on average\n"
			     "Sample more often, with -F, or record whole CPUs, with -a.",
			     (double)running_ns / 1e6, tasks,
			     (double)running_ns / 1e6 / (double)tasks);
}

static void write_totals(struct recorder *recorder)
{
	const struct sampler *sampler = &recorder->sampler;
	AUTO_FREE struct descriptor_totals *sums = xcalloc(sampler->events.count, sizeof(*sums));
	VEC_FOR_EACH(descriptor, &sampler->descriptors) {
		struct descriptor_totals totals = descriptor_read(descriptor);
		sums[descriptor->event].count += totals.count;
		if (!descriptor->is_twin)
			sums[descriptor->event].running_ns += totals.running_ns;
		if (totals.lost)
			write_loss(recorder, descriptor, totals.lost);
	}
	warn_of_short_tasks(recorder, sums[0].running_ns);
	/* On a whole CPU, running time includes idle time. A repeated task's is counted twice. */
	if (recorder->target.kind == TARGET_CPUS || recorder->repeats.has_removed)
		return;
	AUTO(buffer_free) struct buffer notes = { 0 };
	for (size_t i = 0; i < sampler->events.count; i++) {
		size_t start = put_note_begin(&notes, NOTE_EVENT_TOTAL);
		put_u64(&notes, i);
		put_u64(&notes,
			counts_while_running(&sampler->events.items[i].attr) ? sums[i].count : 0);
		put_u64(&notes, sums[i].running_ns);
		put_record_end(&notes, start);
	}
	writer_add_own(recorder->writer, notes.data, notes.size);
}

struct error *recorder_finish(struct recorder *recorder, struct recorder_summary *out)
{
	write_totals(recorder);
	bool copies_stacks = sampling_stack_rate(&recorder->sampler.events);
	bool had_room = true;
	for (size_t ring = 0; ring < recorder->sampler.ring_count; ring++)
		had_room &= !recorder->sampler.rings[ring].was_full;
	sampler_close(&recorder->sampler);
	keeper_finish(recorder->keeper, &recorder->synthesis.build_ids);
	write_notes(recorder);
	TRY(explain_write_failure(recorder,
				  writer_finish(recorder->writer, &recorder->synthesis.build_ids)));
	const struct record_counts *counts = watcher_counts(recorder->watcher);
	*out = (struct recorder_summary){ counts->samples,
					  MAX(counts->lost, recorder->lost_by_descriptors),
					  counts->throttles,
					  writer_size(recorder->writer),
					  .copies_stacks = copies_stacks,
					  .had_room = had_room && !counts->lost };
	if (recorder->stacks)
		out->skipped_stacks = live_stacks_skipped(recorder->stacks);
	return NULL;
}

int recorder_close(struct recorder *recorder)
{
	sampler_close(&recorder->sampler);
	live_stacks_free(recorder->stacks);
	if (recorder->keeper) {
		keeper_free(recorder->keeper);
		watcher_free(recorder->watcher);
	}
	writer_free(recorder->writer);
	destination_close(&recorder->destination);
	launch_close(&recorder->launch);
	target_free(&recorder->target);
	repeats_free(&recorder->repeats);
	buffer_free(&recorder->synthesis.records);
	buffer_free(&recorder->synthesis.build_ids);
	buffer_free(&recorder->batch);
	int exit_status = recorder->launch.exit_status;
	free(recorder);
	return exit_status;
}
