#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "cli/display.h"
#include "cli/input.h"
#include "cli/result_file.h"
#include "render/timehist.h"
#include "render/trace.h"

struct options {
	struct input_options input;
	struct sample_filter filter;
	enum output_format format;
	bool only_summary, with_summary, with_state;
	const char *trace_path;
};

#define AT(field) offsetof(struct options, field)

static const struct flag output_flags[] = {
	{ 's', "summary", NULL, flag_set_true, AT(only_summary),
	  "Only a summary of each thread and CPU" },
	{ 'S', "with-summary", NULL, flag_set_true, AT(with_summary),
	  "The switches, then the summary" },
	{ 0, "state", NULL, flag_set_true, AT(with_state),
	  "The state in which each thread left the CPU; in the summary, its time in each" },
	{ 0, "format", "FORMAT", flag_set_format, AT(format),
	  "As text, json or csv. Default: text" },
	{ 0, "trace", "FILE", flag_set_text, AT(trace_path),
	  "Instead of the lines, write a timeline of each CPU that Perfetto opens" },
	{ 0, "no-call-graph", NULL, flag_ignore },
	{ 0 },
};

static const struct flag task_flags[] = {
	{ 'p', "pid", "IDS", flag_add_ids, AT(filter.pids), "Only these processes" },
	{ 't', "tid", "IDS", flag_add_ids, AT(filter.tids), "Only these threads" },
	{ 'c', "comms", "NAMES", flag_add_names, AT(filter.comms),
	  "Only threads with these names" },
	{ 'C', "cpu", "CPUS", flag_add_ids, AT(filter.cpus), "Only these CPUs, such as 0,2-3" },
	{ 0, "time", "RANGES", flag_set_text, AT(filter.time),
	  "Only these times: START,STOP in seconds as the lines show them, or 0%-25%" },
	{ 0 },
};

struct job {
	struct timehist timehist;
	struct timehist_writer writer;
	struct output out;
	struct result_file trace_file;
	struct json trace; /* its `out` is NULL if there is none */
	struct console *console;
	bool has_lines;
	int write_failure; /* an errno */
};

static void job_free(struct job *job)
{
	timehist_writer_free(&job->writer);
	timehist_free(&job->timehist);
	buffer_free(&job->out.text);
	result_file_close(&job->trace_file);
}

static void note_write_failure(struct job *job)
{
	if (!job->write_failure && ferror_unlocked(stdout))
		job->write_failure = errno ? errno : EIO;
}

static void write_switch(void *context, const struct sched_run *run)
{
	struct job *job = context;
	if (job->write_failure)
		return;
	job->has_lines = true;
	timehist_write_switch(&job->writer, run);
	note_write_failure(job);
}

static void trace_run(void *context, const struct sched_run *run, struct time_range part)
{
	struct job *job = context;
	timehist_trace_run(&job->trace, &job->timehist, run, part);
}

/* A reader that has seen enough does not cut the timeline short. */
static struct error *check_output(void *context)
{
	struct job *job = context;
	if (!job->write_failure || (job->write_failure == EPIPE && job->trace.out))
		return NULL;
	errno = job->write_failure;
	return error_errno("cannot write to standard output");
}

static void warn_of_gaps(const struct job *job, const struct replay *replay)
{
	const struct sched_coverage *coverage = sched_coverage(job->timehist.sched);
	uint64_t lost = replay->recording->totals.lost + coverage->unreadable_events;
	if (lost)
		warnings_add(replay->warnings,
			     "%" PRIu64 " events were lost: switches are missing, and times that "
			     "span a gap are unknown\n"
			     "Record with a larger buffer (-m).",
			     lost);
	const char *lack = sched_coverage_lack(coverage);
	if (lack)
		warnings_add(replay->warnings, "%s", lack);
	if (!job->has_lines && !job->timehist.tasks.count)
		warnings_add(replay->warnings,
			     "no switch passes the filters\n"
			     "Run 'takt sched timehist -s' without them to see what was recorded.");
}

static struct error *write_results(struct job *job, const struct replay *replay)
{
	struct timehist_sink sink = { job->writer.with_switches ? write_switch : NULL,
				      job->trace.out ? trace_run : NULL, check_output, job };
	bool prints = job->writer.with_switches || job->writer.with_summary;
	if (prints)
		timehist_write_start(&job->writer);
	if (job->trace.out)
		trace_begin(&job->trace);
	TRY(timehist_replay(&job->timehist, &sink));
	console_flush(job->console);
	if (job->trace.out) {
		timehist_trace_names(&job->trace, &job->timehist);
		trace_end(&job->trace);
		TRY(result_file_commit(&job->trace_file));
	}
	AUTO(quality_free) struct quality quality = { 0 };
	quality_describe_recording(&quality, replay);
	if (prints)
		timehist_write_end(&job->writer, &quality);
	output_flush(&job->out);
	fflush(stdout);
	note_write_failure(job);
	return check_output(job);
}

static struct error *check_options(const struct options *options)
{
	if (options->format == FORMAT_CSV && options->with_summary && !options->only_summary)
		return error_usage("CSV holds one table, and -S asks for two\n"
				   "Use -s for the summary, or --format json.");
	if (options->trace_path && strcmp(options->trace_path, "-") == 0 &&
	    (options->with_summary || options->only_summary))
		return error_usage("the timeline and the summary cannot share standard output\n"
				   "Give --trace a file name.");
	return NULL;
}

static struct error *run(void *parsed, UNUSED char **arguments, struct console *console)
{
	const struct options *options = parsed;
	TRY(check_options(options));
	TRY(input_check_output(&options->input, options->trace_path));
	AUTO(replay_close) struct replay replay = { 0 };
	TRY(input_open(&replay, &options->input, console));
	AUTO(job_free) struct job job = { .out = { stdout }, .console = console };
	TRY(timehist_init(&job.timehist, &replay, &options->filter));
	job.writer = (struct timehist_writer){
		&job.timehist,
		&job.out,
		options->format,
		.with_switches =
			!options->only_summary && (options->with_summary || !options->trace_path),
		.with_summary = options->only_summary || options->with_summary,
		.with_state = options->with_state,
	};
	if (options->trace_path) {
		TRY(result_file_open(&job.trace_file, options->trace_path));
		job.trace.out = &job.trace_file.out;
	}
	/* The progress line would mix with the lines. */
	if (job.writer.with_switches)
		console_flush(console);
	signal(SIGPIPE, SIG_IGN);
	struct error *error = write_results(&job, &replay);
	if (error && error->code != EPIPE)
		return error;
	warn_of_gaps(&job, &replay);
	error_free(error);
	clearerr(stdout);
	return NULL;
}

const struct command sched_timehist_command = {
	.name = "sched timehist",
	.summary = "Print each context switch, with its wait, delay and run time",
	.examples = "  takt sched timehist -c nginx --state\n"
		    "  takt sched timehist -C 3 --time 602.83,602.85\n"
		    "  takt sched timehist -s\n"
		    "  takt sched timehist --trace cpus.json\n",
	.groups =
		(const struct flag_group[]){
			{ "Input", input_flags, AT(input) },
			{ "Output", output_flags },
			{ "Filters", task_flags },
			{ 0 },
		},
	.options_size = sizeof(struct options),
	.run = run,
};
