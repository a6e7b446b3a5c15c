#include "capture/sched_plan.h"
#include "cli/record.h"

static struct error *run(void *untyped, char **arguments, struct console *console)
{
	struct record_options *options = untyped;
	TRY(sched_plan(&options->recorder, arguments[0], &console->warnings));
	return record_and_summarize(options, arguments, "sched latency", console);
}

static struct error *want_call_chains(void *field, const char *value)
{
	(void)value;
	*(enum call_graph *)field = CALL_GRAPH_FP;
	return NULL;
}

/* A task that ran on an unrecorded CPU would seem to have waited all that time. */
static struct error *refuse_cpus(void *field, const char *value)
{
	(void)field;
	return error_usage("tasks move between CPUs and wake each other, so all must be recorded\n"
			   "Choose CPUs afterwards: takt sched latency -C %s",
			   value);
}

#define FIELD(name) offsetof(struct recorder_options, name)

static const struct flag flags[] = {
	{ 'a', "all-cpus", NULL, flag_set_true, FIELD(target.all_cpus),
	  "The whole machine or nothing. The default, where allowed" },
	{ 'p', "pid", "PIDS", flag_add_ids, FIELD(target.pids),
	  "Only the context switches of these processes" },
	{ 't', "tid", "TIDS", flag_add_ids, FIELD(target.tids), "Only those of these threads" },
	{ 'g', NULL, NULL, want_call_chains, FIELD(sampling.call_graph),
	  "Add call chains, for takt script and takt report" },
	{ 'C', "cpu", "CPUS", refuse_cpus },
	{ 0 },
};

static const struct flag_group groups[] = {
	{ "What to record", flags, offsetof(struct record_options, recorder) },
	{ "Output", record_output_flags, 0 },
	{ 0 },
};

static const struct record_options defaults = {
	.recorder.sampling.call_graph = CALL_GRAPH_NONE,
	.is_trace = true,
};

const struct command sched_record_command = {
	.name = "sched record",
	.arguments = "[-- COMMAND [ARGUMENT...]]",
	.summary = "Record who runs and who waits for a CPU",
	.examples = "  sudo takt sched record -- sleep 10\n"
		    "  sudo takt sched record\n"
		    "  takt sched record -- ./server --port 8080\n",
	.groups = groups,
	.runs_program = true,
	.options_size = sizeof(struct record_options),
	.defaults = &defaults,
	.release = record_options_release,
	.run = run,
};
