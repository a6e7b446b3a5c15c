#include "cli/record.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "perf.data"

static void summarize(const struct recorder_summary *summary, const char *output,
		      const char *reader, bool is_trace)
{
	if (summary->lost && summary->had_room)
		console_say("%" PRIu64 " samples were lost, though the buffers had room\n"
			    "Sample less often, with -F.",
			    summary->lost);
	else if (summary->lost)
		console_say("%" PRIu64 " records were lost because a buffer was full\n"
			    "Give it more room with -m%s%s.",
			    summary->lost, is_trace ? "" : ", or sample less often",
			    summary->copies_stacks ? ", or use --call-graph fp" : "");
	if (summary->skipped_stacks)
		console_say("%" PRIu64
			    " samples have no callers, because unwinding could not keep up\n"
			    "Sample less often, or use --call-graph fp.",
			    summary->skipped_stacks);
	if (summary->throttles)
		console_say("the kernel throttled sampling %" PRIu64 " times\n"
			    "Sample less often, with -F.",
			    summary->throttles);
	bool is_stream = strcmp(output, "-") == 0;
	bool is_large = summary->bytes >= 1000000;
	bool is_default = strcmp(output, DEFAULT_OUTPUT) == 0;
	AUTO_FREE char *next = xasprintf("\nSee them with: takt %s%s%s", reader,
					 is_default ? "" : " -i ", is_default ? "" : output);
	console_say("wrote %" PRIu64 " %s%s to %s (%.1f %s)%s", summary->samples,
		    is_trace ? "event" : "sample", summary->samples == 1 ? "" : "s",
		    is_stream ? "standard output" : output,
		    (double)summary->bytes / (is_large ? 1e6 : 1e3), is_large ? "MB" : "kB",
		    summary->samples && !is_stream && isatty(STDERR_FILENO) ? next : "");
}

static struct error *record(struct recorder *recorder, bool has_program,
			    struct recorder_summary *summary, struct console *console)
{
	console_flush(console);
	if (!has_program && !console->quiet && isatty(STDERR_FILENO))
		console_say("recording; Ctrl-C ends it");
	TRY(recorder_run(recorder));
	progress_begin(&console->progress, "keeping copies of the sampled binaries", 0);
	console_show_progress(console);
	return recorder_finish(recorder, summary);
}

struct error *record_and_summarize(const struct record_options *options, char **program,
				   const char *reader, struct console *console)
{
	struct recorder_options settings = options->recorder;
	if (!settings.output)
		settings.output = DEFAULT_OUTPUT;
	console->quiet = options->quiet;
	struct recorder *recorder;
	struct recorder_summary summary = { 0 };
	struct error *error =
		recorder_open(&settings, program, console->argv, &console->warnings, &recorder);
	if (!error)
		error = record(recorder, program[0], &summary, console);
	console_flush(console);
	if (!error && !options->quiet)
		summarize(&summary, settings.output, reader, options->is_trace);
	console->exit_status = recorder_close(recorder);
	return error;
}

static struct error *set_frequency(void *field, const char *value)
{
	if (strcasecmp(value, "max") != 0)
		return flag_set_count(field, value);
	*(uint64_t *)field = FREQUENCY_MAX;
	return NULL;
}

static struct error *set_call_graph(void *field, const char *value)
{
	struct sampling_options *options = field;
	enum call_graph *mode = &options->call_graph;
	if (value && strncasecmp(value, "dwarf,", 6) == 0) {
		uint64_t bytes = 0;
		TRY(parse_number(value + 6, 1, MOST_STACK_BYTES, &bytes));
		options->stack_bytes = (uint32_t)bytes;
		value = "dwarf";
	}
	/* As in perf, -g leaves the kind that --call-graph chose. */
	if (!value)
		*mode = *mode == CALL_GRAPH_BEST || *mode == CALL_GRAPH_NONE ? CALL_GRAPH_UNWOUND
									     : *mode;
	else if (strcasecmp(value, "dwarf") == 0)
		*mode = CALL_GRAPH_DWARF;
	else if (strcasecmp(value, "fp") == 0)
		*mode = CALL_GRAPH_FP;
	else if (strcasecmp(value, "none") == 0)
		*mode = CALL_GRAPH_NONE;
	else
		return error_usage(
			"takt does not record '%s' call graphs; use -g, fp, dwarf or none", value);
	return NULL;
}

static struct error *run(void *untyped, char **arguments, struct console *console)
{
	const struct record_options *options = untyped;
	if (options->recorder.sampling.frequency && options->recorder.sampling.period)
		return error_usage("-F and -c both set the rate; give one of them");
	return record_and_summarize(options, arguments, "report", console);
}

void record_options_release(void *options)
{
	recorder_options_free(&((struct record_options *)options)->recorder);
}

#define FIELD(name) offsetof(struct recorder_options, name)

static const struct flag sampling_flags[] = {
	{ 'e', "event", "EVENTS", flag_add_events, FIELD(events),
	  "What to sample. Default: cycles, or cpu-clock without counters" },
	{ 'F', "freq", "HZ", set_frequency, FIELD(sampling.frequency),
	  "Samples a second, or max. Default: 999, or 4000 with fp or none" },
	{ 'c', "count", "N", flag_set_count, FIELD(sampling.period),
	  "Take a sample every N events" },
	{ 'g', NULL, NULL, set_call_graph, FIELD(sampling),
	  "Unwind whole stacks. The default, up to 10 kHz" },
	{ 0, "call-graph", "MODE", set_call_graph, FIELD(sampling),
	  "Get stacks another way: fp, dwarf[,SIZE] or none" },
	{ 0, "sample-cpu", NULL, flag_set_true, FIELD(sampling.sample_cpu),
	  "Store each sample's CPU" },
	{ 0 },
};

static const struct flag_group groups[] = {
	{ "Target", target_flags, offsetof(struct record_options, recorder.target) },
	{ "Sampling", sampling_flags, offsetof(struct record_options, recorder) },
	{ "Output", record_output_flags, 0 },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.arguments = "[-- COMMAND [ARGUMENT...]]",
	.summary = "Sample a program, running processes or the whole machine",
	.examples = "  takt record -- ./server --port 8080\n"
		    "  takt record -p 1234 -- sleep 10\n"
		    "  sudo takt record -a -e sched:sched_switch\n",
	.groups = groups,
	.runs_program = true,
	.options_size = sizeof(struct record_options),
	.release = record_options_release,
	.run = run,
};
