#include "render/regions.h"

#include <inttypes.h>
#include <libgen.h>

#include "base/parse.h"
#include "cli/display.h"
#include "cli/record.h"
#include "cli/result_file.h"
#include "render/trace.h"

struct options {
	struct region_options run;
	const char *output, *trace;
	enum output_format format;
	bool per_thread;
};

struct results {
	struct regions regions;
	struct json trace; /* `out` is NULL without one */
};

static void on_thread(void *context, const struct region_source *source)
{
	struct results *results = context;
	regions_begin_thread(&results->regions, source);
	if (!results->trace.out)
		return;
	trace_name_group(&results->trace, source->pid, source->process_name);
	trace_name_track(&results->trace, (struct trace_track){ source->pid, source->tid },
			 source->name);
}

static void on_totals(void *context, const struct region_totals *totals)
{
	regions_add(&((struct results *)context)->regions, totals);
}

static void on_call(void *context, const struct region_source *source,
		    const struct region_call *call)
{
	struct json *trace = &((struct results *)context)->trace;
	struct trace_track track = { source->pid, source->tid };
	if (call->has_ended)
		trace_slice(trace, track, call->name, call->start_ns, call->wall_ns);
	else
		trace_endless_slice(trace, track, call->name, call->start_ns);
}

static void warn_of_count(struct warnings *warnings, uint64_t count, const char *what)
{
	if (count) {
		int length = (int)strcspn(what, "\n");
		warnings_add(warnings, "%.*s: %" PRIu64 "%s", length, what, count, what + length);
	}
}

static void explain_absence(const struct region_losses *losses, struct warnings *warnings)
{
	if (losses->is_damaged || losses->strangers || losses->uncounted)
		return;
	warnings_add(warnings,
		     "%s\n"
		     "Include <takt.h>, put TAKT_REGION(\"name\"); at the top of a block,\n"
		     "and build with $(pkg-config --cflags --libs takt).%s",
		     losses->processes ? "the program has libtakt, but entered no region"
				       : "the program has no regions",
		     losses->processes ? ""
				       : "\nA setuid program, or one that is started without "
					 "$" REGION_VARIABLE ", is not measured.");
}

static void explain_gaps(const struct regions *regions, struct warnings *warnings)
{
	const struct region_losses *losses = &regions->outcome.losses;
	if (!regions->rows.count)
		explain_absence(losses, warnings);
	if (losses->is_damaged)
		warnings_add(warnings, "the program overwrote takt's memory, so figures may be "
				       "missing or wrong\nLook for a stray pointer in it.");
	warn_of_count(warnings, losses->strangers,
		      "processes not measured, because their libtakt is of another version\n"
		      "Build them with the libtakt of takt " TAKT_VERSION ".");
	warn_of_count(warnings, losses->uncounted,
		      "calls not counted\n"
		      "The memory was full (raise --memory), they nested too deeply, or they\n"
		      "came from a signal handler that had interrupted libtakt.");
	warn_of_count(warnings, regions->unfinished,
		      "calls that never ended, and are in no time or count");
	warn_of_count(warnings, losses->stray_ends, "calls of takt_region_end() without a begin");
	warn_of_count(warnings, losses->living_threads,
		      "threads that outlived the program, and are counted only up to its end");
	warn_of_count(warnings, losses->dropped,
		      "calls dropped from the trace, because its buffer was full\n"
		      "The table still counts them.");
	if (losses->counter_error[0])
		warnings_add(warnings, "some regions have no counts: %s", losses->counter_error);
	if (losses->is_user_only)
		warnings_add(warnings, "the counts leave out the kernel's share\n"
				       "To include it: sudo sysctl kernel.perf_event_paranoid=1");
	VEC_FOR_EACH(row, &regions->rows)
		if (row->lacks_buckets)
			warnings_add(warnings, "some regions have no percentiles, because the "
					       "memory was full\nRaise --memory.");
}

static void write_page(struct output *out, const struct regions *regions, const char *program)
{
	AUTO(warnings_free) struct warnings gaps = { 0 };
	explain_gaps(regions, &gaps);
	regions_write_html(out, regions, program, &gaps);
}

/* A trace that cannot be written must not cost the table. */
static struct error *measure(const struct options *options, char **program, struct results *results,
			     struct console *console)
{
	AUTO(result_file_close) struct result_file table = { 0 };
	AUTO(result_file_close) struct result_file trace = { 0 };
	TRY(result_file_open_as(&table, options->output, options->format));
	if (options->trace) {
		TRY(result_file_open(&trace, options->trace));
		results->trace.out = &trace.out;
		trace_begin(&results->trace);
	}
	struct regions *regions = &results->regions;
	struct region_visitor visitor = { results, on_thread, on_totals, on_call };
	/* JSON on standard error has a field for each gap, and must stay JSON. */
	bool wants_warnings = options->output || options->format != FORMAT_JSON;
	TRY(region_run(&options->run, program, visitor, wants_warnings ? &console->warnings : NULL,
		       &regions->outcome));
	console->exit_status = regions->outcome.exit_status;
	regions_finish(regions);
	if (options->format == FORMAT_HTML)
		write_page(&table.out, regions, program[0]);
	else
		regions_write(&table.out, regions, options->format);
	if (wants_warnings || !regions->rows.count)
		explain_gaps(regions, &console->warnings);
	TRY(result_file_commit(&table));
	if (!options->trace)
		return NULL;
	trace_end(&results->trace);
	return result_file_commit(&trace);
}

/* One spelling for all names of a file, which need not exist yet. */
static char *resolve(const char *name)
{
	char *path = realpath(name, NULL);
	if (path)
		return path;
	AUTO_FREE char *copy = xstrdup(name);
	AUTO_FREE char *folder = realpath(dirname(copy), NULL);
	const char *slash = strrchr(name, '/');
	return xasprintf("%s/%s", folder ? folder : copy, slash ? slash + 1 : name);
}

static bool is_same_file(const char *first, const char *second)
{
	AUTO_FREE char *a = resolve(first);
	AUTO_FREE char *b = resolve(second);
	return strcmp(a, b) == 0;
}

/* The names are keys in JSON. */
static struct error *check_event_names(const struct takt_events *events)
{
	for (size_t i = 0; i < MIN(events->count, REGION_MAX_EVENTS); i++)
		for (size_t j = 0; j < i; j++)
			if (strcmp(events->items[i].name, events->items[j].name) == 0)
				return error_usage("two events are called %s\n"
						   "Remove one, or give it another name=.",
						   events->items[i].name);
	return NULL;
}

static struct error *run(void *parsed, char **arguments, struct console *console)
{
	struct options *options = parsed;
	if (!arguments[0])
		return error_usage("name a program to run, as in: takt regions -- ./server");
	if (options->trace && options->output && is_same_file(options->trace, options->output))
		return error_usage("-o and --trace name the same file");
	TRY(check_event_names(&options->run.events));
	options->run.wants_trace = options->trace;
	options->per_thread |= options->format == FORMAT_HTML;
	struct results results = { { .options = &options->run,
				     .per_thread = options->per_thread } };
	struct error *error = measure(options, arguments, &results, console);
	regions_free(&results.regions);
	return error;
}

static struct error *set_megabytes(void *field, const char *value)
{
	return parse_number(value, 1, REGION_MAX_MEGABYTES, field);
}

static void release(void *parsed)
{
	takt_events_free(&((struct options *)parsed)->run.events);
}

#define AT(field) offsetof(struct options, field)

static const struct flag measuring_flags[] = {
	{ 'e', "event", "EVENTS", flag_add_events, AT(run.events), "Also count these events" },
	{ 0, "no-cpu-time", NULL, flag_set_true, AT(run.no_cpu_time),
	  "Leave out CPU time, and with it all system calls" },
	{ 0, "memory", "MB", set_megabytes, AT(run.megabytes),
	  "Room for the totals of living threads. Default: 128" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 0, "per-thread", NULL, flag_set_true, AT(per_thread), "Add a row for each thread" },
	{ 'o', "output", "FILE", flag_set_text, AT(output), "Write here, not to standard error" },
	{ 0, "format", "FORMAT", flag_set_format_or_html, AT(format),
	  "As text, json, csv or html. Default: text" },
	{ 0, "trace", "FILE", flag_set_text, AT(trace), "Write a timeline that Perfetto opens" },
	{ 0 },
};

const struct command regions_command = {
	.name = "regions",
	.arguments = "-- COMMAND [ARGUMENT...]",
	.summary = "Time the regions that a program marks with TAKT_REGION",
	.examples = "  takt regions -- ./server\n"
		    "  takt regions -e cycles,instructions --per-thread -- ./server\n"
		    "  takt regions --no-cpu-time --trace trace.json -- ./server\n",
	.groups = (const struct flag_group[]){ { "Measuring", measuring_flags, 0 },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.runs_program = true,
	.options_size = sizeof(struct options),
	.defaults = &(const struct options){ .run.megabytes = 128 },
	.release = release,
	.run = run,
};
