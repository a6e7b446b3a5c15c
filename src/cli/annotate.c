#include "render/annotate.h"

#include <strings.h>
#include <unistd.h>

#include "browser/annotate.h"
#include "cli/display.h"
#include "cli/input.h"
#include "render/about.h"
#include "render/annotate_layout.h"

enum {
	HOTTEST = 10,
	HOTTEST_ON_TERMINAL = 3,
	MOST_UNAVAILABLE = 20, /* of the hottest, before the search for one with code ends */
	NO_LIMIT_GIVEN = -1,
};

enum color_choice {
	COLOR_AUTO,
	COLOR_ALWAYS,
	COLOR_NEVER
};

struct options {
	struct input_options input;
	struct sample_filter filter;
	struct annotate_style style;
	const char *symbol;
	double min_percent;
	enum code_syntax syntax;
	enum output_format format;
	enum color_choice color;
	bool stdio, quiet;
};

static const struct options defaults = { .style.with_source = true, .min_percent = NO_LIMIT_GIVEN };

/* Finds `value` among `words`, which end with NULL. */
static struct error *find_word(const char *value, const char *const *words, unsigned *out)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	for (*out = 0; words[*out]; ++*out) {
		if (strcasecmp(value, words[*out]) == 0)
			return NULL;
		buffer_format(&list, "%s%s", *out ? ", " : "", words[*out]);
	}
	return error_usage("'%s' is none of %s", value, buffer_string(&list));
}

static struct error *set_syntax(void *field, const char *value)
{
	return find_word(value, (const char *[]){ "att", "intel", NULL }, field);
}

static struct error *set_color(void *field, const char *value)
{
	return find_word(value, (const char *[]){ "auto", "always", "never", NULL }, field);
}

static struct error *set_percent_type(void *field, const char *value)
{
	static const char *const types[] = { "local-period", "global-period", "local-hits",
					     "global-hits", NULL };
	unsigned type = 0;
	TRY(find_word(value, types, &type));
	*(struct percent_type *)field = (struct percent_type){ type & 1, type & 2 };
	return NULL;
}

#define AT(field) offsetof(struct options, field)

static const struct flag listing_flags[] = {
	{ 's', "symbol", "NAME", flag_set_text, AT(symbol), "The same as SYMBOL" },
	{ 0, "percent-limit", "PERCENT", flag_set_percent, AT(min_percent),
	  "Show every function with at least this share, instead of the hottest few" },
	{ 'n', "show-nr-samples", NULL, flag_set_true, AT(style.with_samples),
	  "Show sample counts instead of shares" },
	{ 0, "show-total-period", NULL, flag_set_true, AT(style.with_period),
	  "Show time, or event counts, instead of shares" },
	{ 0, "percent-type", "TYPE", set_percent_type, AT(style.percent),
	  "Shares of the function or of the recording, by period or by samples: local-period, "
	  "local-hits, global-period or global-hits. Default: local-period" },
	{ 'M', "disassembler-style", "STYLE", set_syntax, AT(syntax),
	  "In att or intel syntax. Default: att" },
	{ 0, "no-source", NULL, flag_set_false, AT(style.with_source),
	  "Leave the source out of the listing" },
	{ 0, "source", NULL, flag_set_true, AT(style.with_source) },
	{ 'P', "full-paths", NULL, flag_set_true, AT(style.full_paths),
	  "Show source files with their folders" },
	{ 0, "unfold", NULL, flag_set_true, AT(style.unfold),
	  "Show every instruction, and every sampled line and block" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 0, "format", "FORMAT", flag_set_format, AT(format),
	  "As text, json or csv. Default: text" },
	{ 0, "stdio", NULL, flag_set_true, AT(stdio),
	  "Print text instead of opening the browser, and shorten nothing" },
	{ 0, "stdio2", NULL, flag_set_true, AT(stdio) },
	{ 0, "stdio-color", "WHEN", set_color, AT(color),
	  "When to use colour: auto, always or never. Default: auto" },
	{ 'q', "quiet", NULL, flag_set_true, AT(quiet), "Print no warnings" },
	/* These ask for what takt always does. */
	{ 'l', "print-line", NULL, flag_ignore },
	{ 0, "group", NULL, flag_ignore },
	{ 0, "skip-missing", NULL, flag_ignore },
	{ 0 },
};

static struct error *settle(struct options *options, char **arguments)
{
	if (arguments[0] && (arguments[1] || options->symbol))
		return error_usage("annotate takes one function\n"
				   "For several, use --symbols NAME,NAME.");
	if (arguments[0])
		options->symbol = arguments[0];
	if (options->format != FORMAT_TEXT)
		return NULL;
	struct annotate_style *style = &options->style;
	bool is_terminal = isatty(STDOUT_FILENO);
	const char *no_color = getenv("NO_COLOR");
	if (!options->stdio)
		style->window = window_of(STDOUT_FILENO);
	style->in_unicode = is_terminal && listing_may_use_unicode();
	style->in_color = options->color == COLOR_AUTO ? is_terminal && !(no_color && *no_color)
						       : options->color == COLOR_ALWAYS;
	return NULL;
}

/* Reads the recording again, since the first reading kept only the samples of that name. */
static struct error *explain_name(const struct options *options, const struct replay *replay)
{
	AUTO(profile_free) struct profile profile = { 0 };
	TRY(profile_build(&profile, replay,
			  &(struct profile_options){ .filter = options->filter }));
	AUTO(function_choice_free) struct function_choice choice = { 0 };
	annotate_choose(&choice, &profile, 0);
	return annotate_explain_name(&choice, options->symbol);
}

static void warn_of_samples(const struct options *options, const struct function_choice *choice,
			    struct warnings *warnings)
{
	const struct profile *profile = choice->profile;
	const struct recording *recording = profile->replay->recording;
	if (!recording->totals.samples)
		warnings_add(warnings, "%s has no samples", recording->name);
	else if (!choice->functions.count)
		warnings_add(warnings,
			     "no function passes the filters and the limit\n"
			     "To see what %s holds: takt report",
			     recording->name);
	VEC_FOR_EACH(source, &profile->events)
		if (annotate_has_skid(source))
			warnings_add(warnings,
				     "the samples of %s are not precise: skid puts them some "
				     "instructions late\n"
				     "Trust loops and blocks, or record the event with :pp.",
				     source->event->name);

	if (options->format == FORMAT_CSV)
		quality_warn_of_loss(warnings, profile);
}

/* Text names each function itself, so there one warning serves all that share a reason. */
static void warn_of_gaps(const struct annotate_gaps *gaps, enum output_format format,
			 struct warnings *warnings)
{
	VEC_FOR_EACH(gap, &gaps->unavailable) {
		AUTO(buffer_free) struct buffer label = { 0 };
		if (format != FORMAT_TEXT) {
			frame_add_label(&label, gap->function->frame);
			buffer_add_text(&label, " is not shown: ");
		}
		warnings_add(warnings, "%s%s", buffer_string(&label), gap->reason->message);
	}
}

static void gaps_free(struct annotate_gaps *gaps)
{
	VEC_FOR_EACH(gap, &gaps->unavailable)
		error_free(gap->reason);
	VEC_FREE(&gaps->unavailable);
}

static struct error *print_functions(const struct options *options,
				     const struct function_choice *choice, struct console *console)
{
	bool takes_all = options->symbol || options->filter.symbols.count ||
			 options->min_percent != NO_LIMIT_GIVEN;
	size_t most = options->style.window.lines ? HOTTEST_ON_TERMINAL : HOTTEST;
	struct annotation_options wanted = {
		options->syntax, options->style.with_source && options->format != FORMAT_CSV
	};
	AUTO(output_finish) struct output out = { stdout };
	struct annotate_writer writer = { &out, options->format, &options->style, choice->profile };
	AUTO(gaps_free) struct annotate_gaps gaps = { .left_out = choice->functions.count };
	size_t shown = 0;
	annotate_write_start(&writer);
	VEC_FOR_EACH(function, &choice->functions) {
		bool is_enough = shown == most || gaps.unavailable.count == MOST_UNAVAILABLE;
		if ((is_enough && !takes_all) || ferror(stdout))
			break;
		gaps.left_out--;
		AUTO(annotation_free) struct annotation annotation = { 0 };
		struct error *reason = annotate_function(&annotation, choice, function, &wanted);
		if (reason) {
			VEC_PUSH(&gaps.unavailable,
				 (struct unavailable_function){ function, reason });
			continue;
		}
		annotate_write_function(&writer, &annotation);
		shown++;
	}
	annotate_write_end(&writer, &gaps);
	warn_of_gaps(&gaps, options->format, &console->warnings);
	if (!shown && gaps.unavailable.count)
		return error_new("no code to show");
	return NULL;
}

/* Keeps the samples of all functions, also if one is named, since calls lead to them. */
static struct error *browse(const struct options *options, const struct replay *replay,
			    struct console *console, bool *was_shown)
{
	AUTO(code_source_free)
	struct code_source source = { .style = options->style, .syntax = options->syntax };
	TRY(code_source_read(&source, replay, &options->filter, MAX(options->min_percent, 0)));
	struct view *view = annotate_view_of_functions(&source, options->symbol);
	if (!view)
		return NULL; /* the text says why there is nothing to show */
	warn_of_samples(options, &source.choice, &console->warnings);
	console_flush(console);
	*was_shown = browser_run(view);
	return NULL;
}

static struct error *run(void *parsed, char **arguments, struct console *console)
{
	struct options *options = parsed;
	TRY(settle(options, arguments));
	console->quiet = options->quiet;
	AUTO(replay_close) struct replay replay = { 0 };
	TRY(input_open(&replay, &options->input, console));
	bool was_shown = false;
	if (options->format == FORMAT_TEXT && !options->stdio && screen_is_likely())
		TRY(browse(options, &replay, console, &was_shown));
	if (was_shown)
		return NULL;

	struct profile_options wanted = { .by_offset = true, .filter = options->filter };
	wanted.filter.takes_frame = options->symbol ? annotate_is_named : NULL;
	wanted.filter.context = options->symbol;
	AUTO(profile_free) struct profile profile = { 0 };
	TRY(profile_build(&profile, &replay, &wanted));
	if (options->symbol && !profile.quality.samples)
		return explain_name(options, &replay);

	AUTO(function_choice_free) struct function_choice choice = { 0 };
	annotate_choose(&choice, &profile, MAX(options->min_percent, 0));
	console_flush(console);
	warn_of_samples(options, &choice, &console->warnings);
	return print_functions(options, &choice, console);
}

const struct command annotate_command = {
	.name = "annotate",
	.arguments = "[SYMBOL]",
	.summary = "Show the time of each instruction, loop and source line",
	.examples = "  takt annotate\n"
		    "  takt annotate multiply --show-total-period -M intel\n"
		    "  takt annotate --percent-limit 1 --format json\n",
	.groups = (const struct flag_group[]){ { "Input", input_flags, AT(input) },
					       { "Listing", listing_flags, 0 },
					       { "Filters", filter_flags, AT(filter) },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.options_size = sizeof(struct options),
	.defaults = &defaults,
	.run = run,
};
