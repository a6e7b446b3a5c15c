/* Trials that open events just as `takt record` does. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "capture/probes.h"
#include "capture/refusal.h"
#include "capture/sampler.h"

enum {
	MOST_ROUNDS = 20000, /* of work, each some tens of microseconds */
	ROUNDS_BETWEEN_SLEEPS = 64,
	USUAL_STACK_DEPTH = PERF_MAX_STACK_DEPTH,
	AMPLE_LOCKED_KB = 4096 + 64, /* the default buffer, and a first page of any size */
};

struct attempt {
	struct target_options where; /* all zeros for this thread */
	struct sampling_options options;

	struct takt_events events;
	struct target target;
	struct sampler sampler;
	struct warnings warnings;
};

static void attempt_end(struct attempt *attempt)
{
	sampler_close(&attempt->sampler);
	target_free(&attempt->target);
	target_options_free(&attempt->where);
	takt_events_free(&attempt->events);
	warnings_free(&attempt->warnings);
}

/* `event` is NULL for the default. */
static struct error *attempt_open(struct attempt *attempt, const char *event)
{
	if (event && takt_events_parse(&attempt->events, event) != 0)
		return error_new("%s", attempt->events.error);
	TRY(target_resolve(&attempt->where, getpid(), &attempt->target));
	/* No exec will come to start the events. */
	if (attempt->target.kind == TARGET_PROGRAM)
		attempt->target.kind = TARGET_TASKS;
	return sampler_open(&attempt->sampler, &attempt->events, &attempt->options,
			    &attempt->target, &attempt->warnings);
}

static bool has_sample(struct sampler *sampler)
{
	AUTO(buffer_free) struct buffer records = { 0 };
	for (size_t ring = 0; ring < sampler->ring_count; ring++)
		ring_take(&sampler->rings[ring], &records);
	struct perf_event_header header;
	for (size_t at = 0; at < records.size; at += header.size) {
		memcpy(&header, records.data + at, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

/* Spends time in user space, in the kernel and asleep, so that any of our events can fire. */
static void work(unsigned round)
{
	for (volatile int spin = 0; spin < 5000; spin++)
		continue;
	for (int call = 0; call < 50; call++)
		getppid();
	if (round % ROUNDS_BETWEEN_SLEEPS == 0)
		nanosleep(&(struct timespec){ .tv_nsec = 50000 }, NULL);
}

/* Some hypervisors and sandboxes accept an event and then never deliver a sample. */
static struct error *attempt_sample(struct attempt *attempt, const char *event)
{
	TRY(attempt_open(attempt, event));
	sampler_enable(&attempt->sampler);
	for (unsigned round = 0; round < MOST_ROUNDS; round++) {
		work(round);
		if (has_sample(&attempt->sampler))
			return NULL;
	}
	const struct takt_event *opened = attempt->sampler.events.items;
	return error_new("%s opens, but gives no samples%s", opened->name,
			 takt_event_needs_pmu(&opened->attr) ? "\nRecord with: -e cpu-clock" : "");
}

void probe_sampling(struct finding *out)
{
	AUTO(attempt_end) struct attempt attempt = { 0 };
	if (!conclude_on_error(out, VERDICT_FAILS, attempt_sample(&attempt, NULL)))
		conclude(out, VERDICT_WORKS, "with %s", attempt.sampler.events.items[0].name);
}

void probe_kernel_sampling(struct finding *out)
{
	AUTO(attempt_end) struct attempt attempt = { 0 };
	const char *event = "cpu-clock/name='the kernel'/k";
	if (!conclude_on_error(out, VERDICT_FAILS, attempt_sample(&attempt, event)))
		conclude(out, VERDICT_WORKS, "profiles include time in the kernel");
}

void probe_system_sampling(struct finding *out)
{
	AUTO(attempt_end) struct attempt attempt = { .where.all_cpus = true };
	if (!conclude_on_error(out, VERDICT_FAILS, attempt_sample(&attempt, NULL)))
		conclude(out, VERDICT_WORKS, "-a covers every online CPU (%zu)",
			 attempt.target.cpus.count);
}

void probe_tracepoints(struct finding *out)
{
	AUTO(attempt_end) struct attempt attempt = { 0 };
	const char *event = "sched:sched_switch";
	if (!conclude_on_error(out, VERDICT_FAILS, attempt_sample(&attempt, event)))
		conclude(out, VERDICT_WORKS, "recorded %s", event);
}

void probe_locked_memory(struct finding *out)
{
	AUTO(attempt_end) struct attempt attempt = { 0 };
	if (conclude_on_error(out, VERDICT_LIMITED, attempt_open(&attempt, "cpu-clock:u")))
		return;
	size_t kilobytes = attempt.sampler.rings[0].size >> 10;
	long rate = (long)attempt.sampler.events.items[0].attr.sample_freq;
	if (rate < STACK_COPY_FREQUENCY &&
	    rate < takt_kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY))
		conclude(out, VERDICT_LIMITED,
			 "room for only %zu KB for each CPU, so the default rate falls to %ld Hz\n"
			 "To allow more: sudo sysctl kernel.perf_event_mlock_kb=%d",
			 kilobytes, rate, AMPLE_LOCKED_KB);
	else
		conclude(out, VERDICT_WORKS, "room for a buffer of %zu KB for each CPU", kilobytes);
}

void probe_sample_rate(struct finding *out)
{
	long most = takt_kernel_setting("perf_event_max_sample_rate", 0);
	AUTO(attempt_end) struct attempt attempt = { .options.call_graph = CALL_GRAPH_NONE };
	attempt.options.frequency = MAX(most, DEFAULT_FREQUENCY);
	if (conclude_on_error(out, VERDICT_FAILS, attempt_open(&attempt, "dummy:u")))
		return;
	const char *warning = warnings_take(&attempt.warnings);
	if (warning)
		conclude(out, VERDICT_LIMITED, "%s", warning);
	else
		conclude(out, VERDICT_WORKS, "%s %" PRIu64 " Hz", most ? "up to" : "at least",
			 attempt.options.frequency);
}

void probe_stack_depth(struct finding *out)
{
	long most = takt_kernel_setting("perf_event_max_stack", USUAL_STACK_DEPTH);
	AUTO_FREE char *event = xasprintf("cpu-clock/max-stack=%ld/u", MIN(most, UINT16_MAX));
	AUTO(attempt_end) struct attempt attempt = { .options.call_graph = CALL_GRAPH_FP };
	if (conclude_on_error(out, VERDICT_FAILS, attempt_open(&attempt, event)))
		return;
	if (most < USUAL_STACK_DEPTH)
		conclude(out, VERDICT_LIMITED,
			 "the kernel cuts stacks at %ld frames\n"
			 "To allow more: sudo sysctl kernel.perf_event_max_stack=%d",
			 most, USUAL_STACK_DEPTH);
	else
		conclude(out, VERDICT_WORKS, "the kernel walks up to %ld frames", most);
}
