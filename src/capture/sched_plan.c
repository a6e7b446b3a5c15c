#include "capture/sched_plan.h"

#include <sched.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/open.h"
#include "capture/refusal.h"

#define USE_SUDO "For those, run the command with sudo."

static bool add(struct takt_events *events, const char *name)
{
	return takt_events_parse(events, name) == 0;
}

/* Privilege, sysctls and security modules all have a say, so the only test is to try. */
static struct error *try_whole_cpu(struct takt_event event)
{
	struct opener opener = { 0 };
	event.attr.disabled = 1;
	if (event.attr.type == PERF_TYPE_TRACEPOINT)
		event.attr.sample_type = PERF_SAMPLE_RAW;
	AUTO_CLOSE int fd =
		opener_open(&opener, &event, (struct event_place){ -1, sched_getcpu(), -1 }, false);
	return fd < 0 ? explain_open_failure(&event, -1, -fd) : NULL;
}

/* An open tracepoint takes tens of milliseconds to close, so root is spared the trial. */
static struct error *add_tracepoints(struct takt_events *events, struct warnings *warnings)
{
	if (!add(events, "sched:sched_switch"))
		return error_new("%s", events->error);
	if (geteuid() != 0)
		TRY(try_whole_cpu(events->items[0]));
	if (!add(events, "sched:sched_waking") && !add(events, "sched:sched_wakeup"))
		warnings_add(warnings, "this kernel does not report wake-ups, so the delays after "
				       "them will be unknown");
	static const char *const others[] = { "sched:sched_wakeup_new", "sched:sched_migrate_task",
					      "sched:sched_stat_runtime" };
	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (!add(events, others[i]))
			warnings_add(warnings, "recording without %s, which this kernel lacks",
				     others[i]);
	return NULL;
}

static void warn_of_gaps(struct warnings *warnings, bool sees_all_tasks, const char *next_step)
{
	warnings_add(warnings,
		     "recording only context switches: run time, switches and delay after "
		     "preemption\nMissing: wake-ups and the delay after them%s.\n%s",
		     sees_all_tasks ? "" : ", and which other programs held the CPU", next_step);
}

static void plan_machine(struct recorder_options *options, struct warnings *warnings)
{
	struct takt_events tracepoints = { 0 };
	struct error *obstacle = add_tracepoints(&tracepoints, warnings);
	options->target.all_cpus = true;
	takt_events_free(obstacle ? &tracepoints : &options->events);
	if (obstacle)
		warn_of_gaps(warnings, true, geteuid() ? USE_SUDO : obstacle->message);
	else
		options->events = tracepoints;
	error_free(obstacle);
}

/* Tracepoints on a task would miss its wake-ups and its switches in, which happen in others. */
static struct error *plan_target(struct recorder_options *options, bool has_program,
				 struct warnings *warnings)
{
	const struct target_options *target = &options->target;
	if (target_names_tasks(target)) {
		warn_of_gaps(warnings, false,
			     "For those, record the whole machine as root, without -p or -t.");
		return NULL;
	}
	struct error *denial = try_whole_cpu(options->events.items[0]);
	if (!denial) {
		plan_machine(options, warnings);
		return NULL;
	}
	if (!has_program || target->all_cpus)
		return error_hint(denial, "Or record just your own program: "
					  "takt sched record -- COMMAND, or -p PID");
	warn_of_gaps(warnings, false, geteuid() ? USE_SUDO : denial->message);
	error_free(denial);
	return NULL;
}

struct error *sched_plan(struct recorder_options *options, bool has_program,
			 struct warnings *warnings)
{
	struct takt_events *events = &options->events;
	if (!add(events, "dummy:u"))
		return error_new("%s", events->error);
	events->items[0].attr.context_switch = 1;
	TRY(plan_target(options, has_program, warnings));
	struct sampling_options *sampling = &options->sampling;
	if (events->items[0].attr.context_switch && sampling->call_graph != CALL_GRAPH_NONE) {
		warnings_add(warnings,
			     "context switches carry no call chains, so -g has no effect");
		sampling->call_graph = CALL_GRAPH_NONE;
	}
	sampling->sample_cpu = true;
	sampling->ignores_code = sampling->call_graph == CALL_GRAPH_NONE;
	return NULL;
}
