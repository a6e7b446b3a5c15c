#include <math.h>
#include <unistd.h>

#include "browser/diff.h"
#include "cli/display.h"
#include "cli/input.h"
#include "cli/result_file.h"
#include "render/about.h"
#include "render/diff.h"
#include "render/diff_html.h"
#include "render/side_by_side.h"

enum {
	EXIT_GREW = 3
};

struct options {
	struct input_options input;
	struct profile_options profile;
	struct diff_options diff;
	struct diff_style style;
	enum output_format format;
	const char *symbol, *page;
	bool with_source;
	double fail_above; /* negative if not given */
	bool stdio;
};

static const struct options defaults = { .fail_above = -1 };

/* Unlike a share, growth may pass 100%. */
static struct error *set_growth(void *field, const char *value)
{
	char *end;
	double percent = strtod(value, &end);
	if (end == value || end[*end == '%'] || !isfinite(percent) || percent < 0)
		return error_usage("'%s' is not a percentage of 0 or more", value);
	*(double *)field = percent;
	return NULL;
}

#define AT(field) offsetof(struct options, field)

static const struct flag comparison_flags[] = {
	{ 'e', "event", "NAME", flag_set_text, AT(diff.event),
	  "Compare only this event. Default: all that both recordings have" },
	{ 0, "symbol", "NAME", flag_set_text, AT(symbol),
	  "Show this function's two builds side by side, by loop, line and instruction" },
	{ 0, "shares", NULL, flag_set_true, AT(diff.as_shares),
	  "Compare each function's share of its recording, as perf does" },
	{ 0, "fail-above", "PERCENT", set_growth, AT(fail_above),
	  "Exit with status 3 if the total grew significantly, and by more than this" },
	{ 0 },
};

/* In perf's diff, -C names threads, and -c and -i mean something else or nothing. */
static const struct flag recording_flags[] = {
	{ 'C', "comms", "NAMES", flag_add_names, AT(profile.filter.comms),
	  "Only threads with these names" },
	{ 'd', "dsos", "NAMES", flag_add_names, AT(profile.filter.dsos),
	  "Only samples in these binaries; give both names of one that was renamed" },
	{ 'S', "symbols", "NAMES", flag_add_names, AT(profile.filter.symbols),
	  "Only samples in these functions, as report spells them" },
	{ 0, "cpu", "CPUS", flag_add_ids, AT(profile.filter.cpus), "Only these CPUs" },
	{ 0, "pid", "IDS", flag_add_ids, AT(profile.filter.pids),
	  "Only these processes, of either recording" },
	{ 0, "tid", "IDS", flag_add_ids, AT(profile.filter.tids),
	  "Only these threads, of either recording" },
	{ 0, "time", "RANGES", flag_set_text, AT(profile.filter.time),
	  "Only this part of each recording, such as 50%-100%" },
	{ 0, "symfs", "DIR", flag_set_text, AT(input.symbols.symfs),
	  "Look for the binaries of both below DIR" },
	{ 0, "vmlinux", "FILE", flag_set_text, AT(input.symbols.vmlinux),
	  "Take the kernel symbols and code of both from this image" },
	{ 0, "kallsyms", "FILE", flag_set_text, AT(input.symbols.kallsyms),
	  "Take the kernel symbols of both from this file" },
	{ 'f', "force", NULL, flag_ignore },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 0, "format", "FORMAT", flag_set_format_or_html, AT(format),
	  "As text, json, csv or html. Default: text" },
	{ 'o', "output", "FILE", flag_set_text, AT(page), "Write the HTML page to this file" },
	{ 0, "source", NULL, flag_set_true, AT(with_source), "Put source text in the HTML page" },
	{ 0, "stdio", NULL, flag_set_true, AT(stdio),
	  "Print every row instead of opening the browser" },
	{ 'n', "show-nr-samples", NULL, flag_set_true, AT(style.with_samples),
	  "Add both sample counts" },
	{ 'p', "period", NULL, flag_set_true, AT(style.with_period), "Add both exact periods" },
	{ 'q', "quiet", NULL, flag_set_true, AT(style.only_rows),
	  "Print only the rows, and no warnings" },
	{ 0 },
};

struct sides {
	struct replay replays[SIDES];
	struct profile profiles[SIDES];
};

/* The later one borrows from the earlier. */
static void sides_free(struct sides *sides)
{
	for (int side = SIDES; side--;) {
		profile_free(&sides->profiles[side]);
		replay_close(&sides->replays[side]);
	}
}

/* As in perf, a single file is compared with perf.data. */
static struct error *choose_paths(const char *paths[SIDES], char **arguments)
{
	paths[SIDE_BEFORE] = "perf.data.old";
	paths[SIDE_AFTER] = "perf.data";
	for (size_t i = 0; arguments[i]; i++) {
		if (i == SIDES)
			return error_usage("diff compares two recordings, and '%s' is a third",
					   arguments[i]);
		paths[i] = arguments[i];
	}
	if (strcmp(paths[SIDE_BEFORE], "-") == 0 && strcmp(paths[SIDE_AFTER], "-") == 0)
		return error_usage("only one of the recordings can come from standard input");
	if (!arguments[0] && access(paths[SIDE_BEFORE], F_OK) != 0)
		return error_hint(error_errno("cannot open %s", paths[SIDE_BEFORE]),
				  "Record twice, or name two recordings: takt diff BEFORE AFTER");
	return NULL;
}

static void warn_of_side(const struct profile *profile, enum output_format format,
			 struct warnings *warnings)
{
	const struct recording *recording = profile->replay->recording;
	if (!profile->quality.samples)
		warnings_add(warnings, "%s has no samples%s", recording->name,
			     recording->totals.samples ? " that pass the filters" : "");
	if (format == FORMAT_CSV)
		quality_warn_of_loss(warnings, profile);
}

static struct error *read_sides(struct sides *out, const char *const paths[SIDES],
				struct options *options, struct console *console)
{
	FOR_EACH_SIDE(side) {
		options->input.path = paths[side];
		options->input.symbols.earlier = out->replays[SIDE_BEFORE].binaries;
		TRY(input_open(&out->replays[side], &options->input, console));
	}
	TRY(diff_build_profiles(out->profiles, &out->replays[SIDE_BEFORE],
				&out->replays[SIDE_AFTER], &options->profile));
	FOR_EACH_SIDE(side)
		warn_of_side(&out->profiles[side], options->format, &console->warnings);
	return NULL;
}

static void print_table(struct options *options, const struct diff *diff)
{
	AUTO(output_finish) struct output out = { stdout };
	if (!options->stdio)
		options->style.window = window_of(STDOUT_FILENO);
	if (options->format == FORMAT_JSON)
		diff_write_json(&out, diff);
	else if (options->format == FORMAT_CSV)
		diff_write_csv(&out, diff);
	else
		diff_write_text(&out, diff, &options->style);
}

static struct error *print_function(const struct options *options, const struct diff *diff)
{
	AUTO(side_by_side_free) struct side_by_side result = { 0 };
	TRY(side_by_side_build(&result, diff, options->symbol, SYNTAX_ATT));
	AUTO(output_finish) struct output out = { stdout };
	if (options->format == FORMAT_JSON)
		side_by_side_write_json(&out, &result);
	else
		side_by_side_write_text(&out, &result,
					options->stdio ? 0 : window_of(STDOUT_FILENO).columns);
	return NULL;
}

static struct error *check_page_options(struct options *options)
{
	if (options->format != FORMAT_HTML)
		return options->page || options->with_source
			       ? error_usage("-o and --source go only with --format html")
			       : NULL;
	if (options->diff.as_shares)
		return error_usage("--shares does not go with HTML, which shows absolute amounts");
	options->profile.by_offset = options->profile.with_stacks = true;
	return NULL;
}

/* Before the recordings are read, so that a refusal comes at once. */
static struct error *open_page(struct result_file *file, const char *name,
			       const char *const paths[SIDES])
{
	FOR_EACH_SIDE(side)
		TRY(input_check_output(&(struct input_options){ .path = paths[side] }, name));
	return result_file_open_as(file, name, FORMAT_HTML);
}

static struct error *write_page(struct result_file *file, const struct options *options,
				const struct diff *diff)
{
	AUTO(diff_digest_free) struct diff_digest digest = { 0 };
	TRY(diff_digest_build(&digest, diff, options->symbol, options->with_source));
	diff_write_html(&file->out, &digest, options->symbol != NULL);
	TRY(result_file_commit(file));
	VEC_FOR_EACH(path, &digest.source_files.keys)
		console_say("embedded source from %s", *path);
	if (options->with_source && !digest.source_files.keys.count)
		console_say("embedded no source: none was found for the compared functions");
	return NULL;
}

static struct error *browse(const struct options *options, const struct diff *diff, bool *was_shown)
{
	if (options->format != FORMAT_TEXT || options->stdio || options->style.only_rows ||
	    options->fail_above >= 0 || !screen_is_likely())
		return NULL;
	struct view *view = NULL;
	if (options->symbol)
		TRY(diff_code_view_new(&view, diff, 0, options->symbol));
	else
		view = diff_view_new(diff, &options->style, &options->profile);
	*was_shown = browser_run(view);
	return NULL;
}

/* A job must not pass only because its recording is broken. */
static struct error *check_growth(const struct diff *diff, double limit, struct console *console)
{
	fflush(stdout);
	VEC_FOR_EACH(table, &diff->tables) {
		if (!diff_grew_above(table, limit)) {
			if (table->verdict != VERDICT_NOISE && diff_growth(table) > limit)
				warnings_add(&console->warnings,
					     "the total of %s seems to have grown, but missing "
					     "samples could explain that",
					     table->source[SIDE_AFTER]->event->name);
			continue;
		}
		console_say("the total of %s grew by %.1f%%, which is more than %g%%",
			    table->source[SIDE_AFTER]->event->name, diff_growth(table), limit);
		console->exit_status = EXIT_GREW;
	}
	for (int side = 0; side < SIDES && !console->exit_status; side++) {
		const struct recording *recording = diff->profile[side]->replay->recording;
		if (!recording->totals.complete)
			return error_new("--fail-above cannot tell whether the total grew: %s is "
					 "cut off or damaged\nRecord it again.",
					 recording->name);
	}
	return NULL;
}

static struct error *run(void *parsed, char **arguments, struct console *console)
{
	struct options *options = parsed;
	console->quiet = options->style.only_rows;
	if (options->symbol &&
	    (options->format == FORMAT_CSV || options->diff.as_shares || options->style.only_rows ||
	     options->style.with_samples || options->style.with_period))
		return error_usage("--symbol does not go with CSV, --shares, -n, -p or -q\n"
				   "Its --format json has every sample count and period.");
	options->profile.by_offset = options->profile.with_stacks = options->symbol != NULL;
	TRY(check_page_options(options));
	const char *paths[SIDES];
	TRY(choose_paths(paths, arguments));
	AUTO(result_file_close) struct result_file page = { 0 };
	if (options->format == FORMAT_HTML)
		TRY(open_page(&page, options->page, paths));
	AUTO(sides_free) struct sides sides = { 0 };
	TRY(read_sides(&sides, paths, options, console));

	AUTO(diff_free) struct diff diff = { 0 };
	TRY(diff_build(&diff, &sides.profiles[SIDE_BEFORE], &sides.profiles[SIDE_AFTER],
		       &options->diff));
	console_flush(console);
	bool was_shown = false;
	TRY(browse(options, &diff, &was_shown));
	if (was_shown)
		return NULL;
	if (options->format == FORMAT_HTML)
		TRY(write_page(&page, options, &diff));
	else if (options->symbol)
		TRY(print_function(options, &diff));
	else
		print_table(options, &diff);
	return options->fail_above < 0 ? NULL : check_growth(&diff, options->fail_above, console);
}

const struct command diff_command = {
	.name = "diff",
	.arguments = "[BEFORE [AFTER]]",
	.summary = "Compare two recordings, by default perf.data.old and perf.data",
	.examples = "  takt diff\n"
		    "  takt diff gcc.data clang.data\n"
		    "  takt diff --symbol multiply gcc.data clang.data\n"
		    "  takt diff --format html -o diff.html gcc.data clang.data\n"
		    "  takt diff --fail-above 5 main.data branch.data\n",
	.groups = (const struct flag_group[]){ { "Comparison", comparison_flags, 0 },
					       { "Recordings", recording_flags, 0 },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.options_size = sizeof(struct options),
	.defaults = &defaults,
	.run = run,
};
