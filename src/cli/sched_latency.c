#include <unistd.h>

#include "cli/display.h"
#include "cli/input.h"
#include "cli/result_file.h"
#include "render/latency.h"

enum {
	MOST_WORST_WAITS = 1000
};

struct options {
	struct input_options input;
	struct latency_options latency;
	struct latency_style style;
	const char *output;
	enum output_format format;
	bool by_thread, by_pool, by_process, stdio;
};

#define AT(field) offsetof(struct options, field)

static struct error *set_order(void *field, const char *value)
{
	return latency_parse_order(value, field);
}

static struct error *set_worst(void *field, const char *value)
{
	uint64_t count;
	TRY(parse_number(value, 0, MOST_WORST_WAITS, &count));
	*(size_t *)field = count;
	return NULL;
}

static struct error *set_histogram(void *field, const char *value)
{
	struct latency_style *style = field;
	style->with_histograms = true;
	style->histogram_of = value;
	return NULL;
}

static const struct flag input_and_filter_flags[] = {
	{ 'i', "input", "FILE", flag_set_text, AT(input.path),
	  "The recording, or - for standard input. Default: perf.data" },
	{ 'C', "CPU", "CPUS", flag_add_ids, AT(latency.cpus), "Only these CPUs, such as 0,2-3" },
	{ 0, "cpu", "CPUS", flag_add_ids, AT(latency.cpus) },
	{ 0, "time", "RANGES", flag_set_text, AT(latency.time),
	  "Only these times: START,STOP in seconds, 10%/2 for the second tenth, or 0%-25%" },
	{ 'f', "force", NULL, flag_ignore },
	{ 0 },
};

static const struct flag row_flags[] = {
	{ 'p', "pids", NULL, flag_set_true, AT(by_thread), "One row for each thread" },
	{ 0, "pools", NULL, flag_set_true, AT(by_pool),
	  "Merge names that differ only in numbers, such as worker-1 and worker-2" },
	{ 0, "processes", NULL, flag_set_true, AT(by_process), "One row for each process" },
	{ 0, "threads", NULL, flag_set_true, AT(latency.with_threads),
	  "List the threads under each merged row" },
	{ 's', "sort", "KEYS", set_order, AT(latency.order),
	  "Largest first, by avg, max, switch, runtime, pid, total, p50 or p99. "
	  "Default: avg,max,switch,runtime" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 0, "histogram", "NAME", set_histogram, AT(style),
	  "Show how the delays of this task, or of all, are spread", FLAG_MAYBE_NEXT },
	{ 0, "worst", "N", set_worst, AT(latency.most_worst),
	  "Explain the N longest waits. Default: 5" },
	{ 'o', "output", "FILE", flag_set_text, AT(output), "Write here, not to standard output" },
	{ 0, "format", "FORMAT", flag_set_format_or_html, AT(format),
	  "As text, json, csv or html. Default: text" },
	{ 0, "stdio", NULL, flag_set_true, AT(stdio), "Show every row, on a terminal too" },
	{ 0 },
};

static struct error *settle(struct options *options)
{
	if (options->by_thread + options->by_pool + options->by_process > 1)
		return error_usage("choose one of -p, --pools and --processes");
	if (options->format == FORMAT_CSV &&
	    (options->style.with_histograms || options->latency.with_threads))
		return error_usage("CSV has no room for --histogram or --threads\n"
				   "Use --format json, or -p for a row for each thread.");
	options->latency.grouping = options->by_thread	  ? LATENCY_BY_THREAD
				    : options->by_pool	  ? LATENCY_BY_POOL
				    : options->by_process ? LATENCY_BY_PROCESS
							  : LATENCY_BY_NAME;
	options->latency.with_threads |= options->format == FORMAT_HTML;
	if (!options->stdio && !options->output)
		options->style.window = window_of(STDOUT_FILENO);
	return NULL;
}

static struct error *check_histogram_name(const struct latency *latency, const char *name)
{
	VEC_FOR_EACH(row, &latency->rows)
		if (latency_row_is_named(row, name))
			return NULL;
	return error_new("--histogram: no row is named '%s'\n"
			 "Give a name from the Task column, without the colon and what follows.",
			 name);
}

/* CSV has no place for the line on quality. */
static void warn_of_gaps(const struct latency *latency, struct warnings *warnings)
{
	if (!latency->quality.lost_samples && latency->quality.complete &&
	    !latency->coverage.unreadable_events && !sched_coverage_lack(&latency->coverage))
		return;
	AUTO(buffer_free) struct buffer line = { 0 };
	latency_write_trust(&line, latency);
	warnings_add(warnings, "the recording lacks events, so some delays are unknown\n%s",
		     buffer_string(&line));
}

static struct error *run(void *parsed, UNUSED char **arguments, struct console *console)
{
	struct options *options = parsed;
	TRY(settle(options));
	TRY(input_check_output(&options->input, options->output));
	AUTO(result_file_close) struct result_file file = { 0 };
	TRY(result_file_open_as(&file, options->output ?: "-", options->format));
	AUTO(replay_close) struct replay replay = { 0 };
	TRY(input_open(&replay, &options->input, console));
	AUTO(latency_free) struct latency latency = { 0 };
	TRY(latency_build(&latency, &replay, &options->latency));
	if (options->style.histogram_of)
		TRY(check_histogram_name(&latency, options->style.histogram_of));
	if (options->format == FORMAT_CSV)
		warn_of_gaps(&latency, &console->warnings);
	console_flush(console);

	if (options->format == FORMAT_HTML)
		latency_write_html(&file.out, &latency, &options->latency, replay.recording->name);
	else if (options->format == FORMAT_JSON)
		latency_write_json(&(struct json){ &file.out }, NULL, &latency, &options->style);
	else if (options->format == FORMAT_CSV)
		latency_write_csv(&file.out, &latency);
	else
		latency_write_text(&file.out, &latency, &options->style);
	return result_file_commit(&file);
}

const struct command sched_latency_command = {
	.name = "sched latency",
	.summary = "Show who waited for a CPU, how long, and behind whom",
	.examples = "  takt sched latency --sort max\n"
		    "  takt sched latency --pools --histogram 'worker-*'\n"
		    "  takt sched latency -p -C 2 --time 50%-100% --format json\n"
		    "  takt sched latency --format html -o latency.html\n",
	.groups = (const struct flag_group[]){ { "Input", input_and_filter_flags, 0 },
					       { "Rows", row_flags, 0 },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.options_size = sizeof(struct options),
	.defaults = &(const struct options){ .latency.most_worst = 5 },
	.run = run,
};
