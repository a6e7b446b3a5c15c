#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "browser/report.h"
#include "cli/display.h"
#include "cli/input.h"
#include "render/about.h"
#include "render/report.h"

struct options {
	struct input_options input;
	struct sample_filter filter;
	struct report_options report;
	struct report_style style;
	struct call_graph_options calls;
	enum output_format format;
	bool inverted, header_only, stdio, asked_for_children, hides_inlines;
	bool browses;
};

static const struct options defaults = {
	.report = { .keys = { { SORT_COMM, SORT_DSO, SORT_SYMBOL }, 3 }, .children = true },
	.calls.style = { .layout = LAYOUT_GRAPH, .min_percent = 0.5 },
};

static struct error *set_keys(void *field, const char *value)
{
	return sort_keys_parse(value, field);
}

/* As in perf, this is also the threshold of call graphs, until a later -g gives another. */
static struct error *set_percent_limit(void *field, const char *value)
{
	struct options *options = field;
	TRY(flag_set_percent(&options->report.min_percent, value));
	options->calls.style.min_percent = options->report.min_percent;
	return NULL;
}

static struct error *set_children(void *field, UNUSED const char *value)
{
	struct options *options = field;
	options->report.children = options->asked_for_children = true;
	return NULL;
}

static struct error *set_percentage(void *field, const char *value)
{
	bool *relative = field;
	*relative = strcasecmp(value, "relative") == 0;
	if (!*relative && strcasecmp(value, "absolute") != 0)
		return error_usage("'%s' is neither relative nor absolute", value);
	return NULL;
}

static struct error *set_max_stack(void *field, const char *value)
{
	uint64_t depth = 0;
	TRY(parse_number(value, 0, UINT32_MAX, &depth));
	*(uint32_t *)field = (uint32_t)MAX(depth, 1); /* the sampled function always counts */
	return NULL;
}

#define AT(field) offsetof(struct options, field)

static const struct flag table_flags[] = {
	{ 's', "sort", "KEYS", set_keys, AT(report.keys),
	  "What makes a row: comm, pid or tid (the thread), tgid (the process), cpu, dso, symbol, "
	  "srcline. Default: comm,dso,symbol" },
	{ 0, "children", NULL, set_children, 0,
	  "Sort by the total with callees. The default when there are call chains, except on a "
	  "terminal" },
	{ 0, "no-children", NULL, flag_set_false, AT(report.children),
	  "Count only the time in each function itself" },
	{ 'n', "show-nr-samples", NULL, flag_set_true, AT(style.with_samples),
	  "Add a column of sample counts" },
	{ 0, "show-total-period", NULL, flag_set_true, AT(style.with_period),
	  "Add a column of event counts" },
	{ 0, "percent-limit", "PERCENT", set_percent_limit, 0,
	  "Leave out rows and branches with a smaller share" },
	{ 0, "percentage", "BASIS", set_percentage, AT(report.relative),
	  "Shares are absolute, or relative to what the filters let through. Default: absolute" },
	{ 'g', "call-graph", "STYLE", flag_set_call_graph, AT(calls),
	  "Call chains under each row. Any of: graph, fractal, flat, folded or none; a threshold "
	  "in percent, then a print limit; caller or callee; percent, period or count. Default: "
	  "graph,0.5,caller,percent",
	  FLAG_MAYBE_NEXT },
	{ 'G', "inverted", NULL, flag_set_true, AT(inverted), "Start call chains at the caller" },
	{ 0, "max-stack", "N", set_max_stack, AT(report.max_stack),
	  "Use only the innermost N frames of each stack" },
	{ 0, "inline", NULL, flag_set_false, AT(hides_inlines),
	  "Show inlined functions in call chains and totals. The default" },
	{ 0, "no-inline", NULL, flag_set_true, AT(hides_inlines), "Show only real functions" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 0, "format", "FORMAT", flag_set_format, AT(format),
	  "As text, json or csv. Default: text" },
	{ 0, "stdio", NULL, flag_set_true, AT(stdio),
	  "Print every row instead of opening the browser" },
	{ 0, "header", NULL, flag_set_true, AT(style.with_header),
	  "First say where and how the recording was made" },
	{ 0, "header-only", NULL, flag_set_true, AT(header_only),
	  "Say only where and how the recording was made" },
	{ 'q', "quiet", NULL, flag_set_true, AT(style.only_rows),
	  "Print only the rows, and no warnings" },
	{ 0, "no-group", NULL, flag_ignore },
	{ 0, "stdio-color", "WHEN", flag_ignore },
	{ 0 },
};

/* Settles what depends on several flags, or on where the output goes. */
static struct error *settle(struct options *options)
{
	struct report_style *style = &options->style;
	bool is_text = options->format == FORMAT_TEXT;
	if (is_text && !options->stdio)
		style->window = window_of(STDOUT_FILENO);
	options->browses = style->window.lines && !options->header_only && screen_is_likely();

	/* The outermost callers would fill a short table, and hide where the time is spent. */
	options->report.by_self = style->window.lines && !options->asked_for_children;

	style->calls = options->calls.style;
	if (!options->calls.is_given && !options->inverted && (!is_text || style->window.lines))
		style->calls.layout = LAYOUT_NONE;
	if (options->inverted || (options->report.children && !options->calls.has_order))
		style->calls.direction = CALLS_DOWN_WITH_CALLERS;

	if (options->format == FORMAT_CSV &&
	    (style->calls.layout != LAYOUT_NONE || style->with_header || options->header_only))
		return error_usage("CSV has no place for call graphs or the header\n"
				   "Use --format json for those.");
	return NULL;
}

static void explain_empty(const struct profile *profile, const struct sample_filter *filter,
			  struct warnings *warnings)
{
	const struct recording *recording = profile->replay->recording;
	const struct recording_totals *totals = &recording->totals;
	const char *why = "The program may have ended before the first one, or its events never "
			  "occurred.\nRecord for longer, or more often: takt record -F 10000 ...";
	if (totals->samples) {
		bool is_by_code = filter->symbols.count || filter->dsos.count;
		warnings_add(warnings,
			     "none of the %" PRIu64 " samples in %s passes the filters\n%s"
			     "To see what it holds: takt report --no-children --sort "
			     "comm,tgid,pid,dso,symbol",
			     totals->samples, recording->name,
			     is_by_code ? "--symbols and --dsos take whole names, and match the "
					  "sampled function, not its callers.\n"
					: "");
		return;
	}
	if (recording->events.count && recording->events.items[0].attr.context_switch)
		why = "It holds context switches. See them with: takt sched latency";
	else if (totals->has_hardware_trace)
		why = "It holds a hardware trace, which takt does not decode.";
	else if (!totals->complete)
		why = "It is cut off or damaged before the first one.";
	else if (totals->lost)
		why = "The kernel dropped them all. Record with a larger buffer: takt record -m "
		      "...";
	warnings_add(warnings, "%s has no samples\n%s", recording->name, why);
}

/* Says why the report lacks something that the user asked for or would expect. */
static void explain_gaps(const struct options *options, const struct profile *profile,
			 struct warnings *warnings)
{
	bool has_samples = false;
	bool has_stacks = false;
	bool has_cpus = false;
	VEC_FOR_EACH(source, &profile->events) {
		has_samples |= source->samples > 0;
		has_stacks |= source->has_stacks;
	}
	VEC_FOR_EACH(task, &profile->tasks)
		has_cpus |= task->cpu != NO_ID;
	if (!has_samples) {
		explain_empty(profile, &options->filter, warnings);
		return;
	}
	if (!has_stacks && options->calls.is_given && options->style.calls.layout != LAYOUT_NONE)
		warnings_add(warnings, "the recording has no call chains\nRecord with -g.");
	if (!has_cpus && sort_keys_have(&options->report.keys, SORT_CPU))
		warnings_add(warnings, "the recording does not say which CPU a sample was on\n"
				       "Record with -a or -C, or with perf's --sample-cpu.");

	if (options->format == FORMAT_CSV)
		quality_warn_of_loss(warnings, profile);
}

static void print_header(struct output *out, const struct recording *recording,
			 enum output_format format)
{
	if (format == FORMAT_TEXT) {
		header_write_text(&out->text, recording);
		return;
	}
	struct json json = { out };
	json_begin_object(&json, NULL);
	header_write_json(&json, recording);
	json_end_object(&json);
}

/* Returns false if there is nothing to browse, or no screen after all. */
static bool browse(const struct options *options, const struct profile *profile,
		   struct console *console)
{
	if (!profile->quality.samples)
		return false;
	struct report_view_options wanted = { options->report, &options->filter,
					      options->style.with_samples,
					      options->style.with_period };
	struct view *view = report_view_new(profile, &wanted);
	console_flush(console);
	return browser_run(view);
}

static struct error *print_report(struct output *out, struct options *options,
				  const struct replay *replay, struct console *console)
{
	const struct sort_keys *keys = &options->report.keys;
	bool has_trees = options->browses || options->style.calls.layout != LAYOUT_NONE;
	bool shows_frames = has_trees || sort_keys_have(keys, SORT_SYMBOL) ||
			    sort_keys_have(keys, SORT_SRCLINE);
	struct profile_options wanted = {
		.with_stacks = options->report.children || has_trees,
		.marks_truncation = has_trees,
		.with_inlines = shows_frames && !options->hides_inlines,
		.filter = options->filter,
	};
	sort_keys_request(keys, &wanted);
	wanted.by_tid |= options->browses;
	wanted.by_comm |= options->browses;
	AUTO(profile_free) struct profile profile = { 0 };
	TRY(profile_build(&profile, replay, &wanted));
	explain_gaps(options, &profile, &console->warnings);
	if (options->browses && browse(options, &profile, console))
		return NULL;

	options->report.max_rows = report_rows_that_fit(&profile, &options->style);
	AUTO(report_free) struct report report = { 0 };
	report_build(&report, &profile, &options->report);
	console_flush(console);

	if (options->format == FORMAT_JSON)
		report_write_json(out, &report, &options->style);
	else if (options->format == FORMAT_CSV)
		report_write_csv(out, &report);
	else
		report_write_text(out, &report, &options->style);
	return NULL;
}

static struct error *run(void *parsed, UNUSED char **arguments, struct console *console)
{
	struct options *options = parsed;
	TRY(settle(options));
	console->quiet = options->style.only_rows;
	AUTO(replay_close) struct replay replay = { 0 };
	TRY(input_open(&replay, &options->input, console));

	AUTO(output_finish) struct output out = { stdout };
	if (!options->header_only)
		return print_report(&out, options, &replay, console);
	console_flush(console);
	print_header(&out, replay.recording, options->format);
	return NULL;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the time in a recording went",
	.examples = "  takt report --no-children -g callee\n"
		    "  takt report --sort tgid,dso --time 50%-100%\n"
		    "  takt report -i before.data --format json\n",
	.groups = (const struct flag_group[]){ { "Input", input_flags, AT(input) },
					       { "Table", table_flags, 0 },
					       { "Filters", filter_flags, AT(filter) },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.options_size = sizeof(struct options),
	.defaults = &defaults,
	.run = run,
};
