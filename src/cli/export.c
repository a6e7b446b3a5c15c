#include <strings.h>
#include <unistd.h>

#include "base/parallel.h"
#include "cli/input.h"
#include "cli/result_file.h"
#include "render/about.h"
#include "render/code_html.h"
#include "render/folded.h"
#include "render/overview_html.h"
#include "render/pprof.h"

enum {
	MOST_BYTES = 96 << 20, /* that a profile may take before it gives up detail */
	FINE_SLICES = 250,
	COARSE_SLICES = 25,
};

struct options {
	struct input_options input;
	struct sample_filter filter;
	const struct format *format;
	const char *output, *event;
	bool counts_samples, no_inline, with_source;
};

struct format {
	const char *name;
	bool is_binary;
	bool is_page; /* it holds all events, and says itself how far to trust it */
	struct profile_options wanted; /* beside stacks, names and the filter */
	struct error *(*write)(struct output *out, const struct profile *profile,
			       const struct event_profile *source, const struct options *options);
};

static struct error *write_folded(struct output *out, const struct profile *profile,
				  const struct event_profile *source, const struct options *options)
{
	AUTO(folded_free) struct folded folded;
	folded_build(&folded, profile, source);
	folded_write(out, &folded, options->counts_samples);
	return NULL;
}

struct pprof_parts {
	struct pprof *pprof;
	struct buffer *message;
};

static struct error *make_pprof_part(void *context, UNUSED unsigned worker, size_t part)
{
	const struct pprof_parts *parts = context;
	if (part)
		pprof_encode_samples(parts->message, parts->pprof);
	else
		pprof_build_tables(parts->pprof);
	return NULL;
}

static struct error *write_pprof(struct output *out, const struct profile *profile,
				 const struct event_profile *source, const struct options *options)
{
	AUTO(pprof_free) struct pprof pprof;
	AUTO(buffer_free) struct buffer message = { 0 };
	pprof_build_samples(&pprof, profile, source, !options->no_inline);
	pprof.duration_ns = export_duration(profile, &options->filter);
	TRY(parallel_run(2, make_pprof_part, NULL, &(struct pprof_parts){ &pprof, &message }));
	pprof_write(out, &message, &pprof);
	return NULL;
}

struct page {
	const struct profile *profile;
	const struct options *options;
	struct overview *overview;
	struct hot_code *code;
};

static struct error *build_page_part(void *context, UNUSED unsigned worker, size_t part)
{
	const struct page *page = context;
	const struct options *options = page->options;
	if (part)
		return hot_code_build(page->code, page->profile, &options->filter,
				      options->with_source);
	overview_build(page->overview, page->profile, &options->filter);
	return NULL;
}

static struct error *write_html(struct output *out, const struct profile *profile,
				const struct event_profile *source, const struct options *options)
{
	AUTO(overview_free) struct overview overview = { 0 };
	AUTO(hot_code_free) struct hot_code code = { 0 };
	TRY(parallel_run(2, build_page_part, NULL,
			 &(struct page){ profile, options, &overview, &code }));
	struct json json =
		html_begin(out, &profile_page, basename(profile->replay->recording->name));
	overview_write_json(&json, &overview, source);
	code_html_write(&json, "code", &code, profile->replay->warnings);
	html_end(&json, &profile_page);
	return NULL;
}

static const struct format formats[] = {
	{ "folded", false, false, { .with_inlines = true }, write_folded },
	{ "pprof",
	  true,
	  false,
	  { .by_pid = true,
	    .by_tid = true,
	    .by_offset = true,
	    .by_instruction = true,
	    .most_bytes = MOST_BYTES },
	  write_pprof },
	{ "html",
	  false,
	  true,
	  { .by_pid = true,
	    .by_tid = true,
	    .most_slices = FINE_SLICES,
	    .most_bytes = MOST_BYTES,
	    .with_inlines = true },
	  write_html },
};

static struct error *list_formats(struct error *error)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		buffer_format(&names, "%s%s", i ? ", " : "", formats[i].name);
	return error_hint(error, "Give --format one of: %s", buffer_string(&names));
}

static struct error *set_format(void *field, const char *value)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (strcasecmp(value, formats[i].name) == 0) {
			*(const struct format **)field = &formats[i];
			return NULL;
		}
	}
	return list_formats(error_usage("there is no format '%s'", value));
}

static struct error *set_weight(void *field, const char *value)
{
	*(bool *)field = strcasecmp(value, "samples") == 0;
	return *(bool *)field || strcasecmp(value, "period") == 0
		       ? NULL
		       : error_usage("'%s' is neither period nor samples", value);
}

#define AT(field) offsetof(struct options, field)

static const struct flag output_flags[] = {
	{ 0, "format", "FORMAT", set_format, AT(format),
	  "As html, for a browser; folded, for flame-graph tools; or pprof" },
	{ 'o', "output", "FILE", flag_set_text, AT(output), "Write here, not to standard output" },
	{ 'e', "event", "EVENT", flag_set_text, AT(event),
	  "Which event to export, or with html to show first. Default: the first that has "
	  "samples" },
	{ 0, "weight", "WEIGHT", set_weight, AT(counts_samples),
	  "What ends a folded line: period, which for clocks is nanoseconds, or samples. Default: "
	  "period" },
	{ 0, "inline", NULL, flag_set_false, AT(no_inline) },
	{ 0, "no-inline", NULL, flag_set_true, AT(no_inline), "Show only real functions" },
	{ 0, "source", NULL, flag_set_true, AT(with_source),
	  "With html: put the hot functions' source lines into the page" },
	{ 0 },
};

/* The formats have no place for this. */
static void tell_gaps(const struct profile *profile, const struct event_profile *source)
{
	const struct replay *replay = profile->replay;
	const struct quality *quality = &profile->quality;
	if (!source->samples)
		warnings_add(replay->warnings, "the export is empty: %s %s",
			     source->event->sample_records ? "the filters pass no sample of"
							   : "there are no samples of",
			     source->event->name);
	else if (!source->has_stacks)
		warnings_add(replay->warnings, "the recording has no call chains\nRecord with -g.");
	if (!quality->complete || quality->lost_samples || quality->throttles ||
	    quality->coverage.is_notable || quality->truncated_stacks ||
	    quality->mismatched_binaries.count) {
		AUTO(buffer_free) struct buffer line = { 0 };
		quality_write_text(&line, quality);
		warnings_add(replay->warnings, "%s", buffer_string(&line));
	}
}

static struct error *open_output(struct result_file *file, const struct options *options)
{
	TRY(input_check_output(&options->input, options->output));
	TRY(result_file_open_as(file, options->output ?: "-",
				options->format->is_page ? FORMAT_HTML : FORMAT_TEXT));
	if (options->format->is_binary && isatty(fileno(file->out.file)))
		return error_usage("%s is a binary format, and this is a terminal\n"
				   "Name a file with -o, or use a pipe.",
				   options->format->name);
	return NULL;
}

/* Many threads multiply the stacks, so past the format's limit only their names keep them apart. */
static struct error *build_profile(struct profile *out, const struct replay *replay,
				   struct profile_options wanted)
{
	TRY(profile_build(out, replay, &wanted));
	if (out->is_abandoned && wanted.most_slices) {
		wanted.most_slices = COARSE_SLICES;
		profile_free(out);
		TRY(profile_build(out, replay, &wanted));
	}
	if (!out->is_abandoned)
		return NULL;
	warnings_add(replay->warnings,
		     "the export has thread names, but no ids: too many threads have too many "
		     "stacks\nTo keep the ids, export a part, with --pid, --comms or --time.");
	profile_free(out);
	wanted.by_pid = wanted.by_tid = false;
	wanted.most_bytes = 0;
	return profile_build(out, replay, &wanted);
}

static struct error *run(void *parsed, UNUSED char **arguments, struct console *console)
{
	const struct options *options = parsed;
	if (!options->format)
		return list_formats(error_usage("no format was given"));
	if (options->with_source && !options->format->is_page)
		return error_usage("--source needs --format html");
	AUTO(result_file_close) struct result_file file = { 0 };
	TRY(open_output(&file, options));
	AUTO(replay_close) struct replay replay = { 0 };
	TRY(input_open(&replay, &options->input, console));

	struct profile_options wanted = options->format->wanted;
	wanted.by_comm = wanted.marks_truncation = wanted.with_stacks = true;
	wanted.with_inlines &= !options->no_inline;
	wanted.filter = options->filter;
	AUTO(profile_free) struct profile profile = { 0 };
	TRY(build_profile(&profile, &replay, wanted));
	const struct event_profile *source;
	TRY(export_choose_event(&profile, options->event, options->format->is_page, &source));
	if (!options->format->is_page || !source->samples)
		tell_gaps(&profile, source);
	console_flush(console);
	TRY(options->format->write(&file.out, &profile, source, options));
	return result_file_commit(&file);
}

const struct command export_command = {
	.name = "export",
	.summary = "Convert a recording for a browser, flame-graph tools or pprof",
	.examples = "  takt export --format html -o profile.html\n"
		    "  takt export --format folded | flamegraph.pl > flame.svg\n"
		    "  takt export --format pprof --comms server -o cpu.pb.gz\n",
	.groups = (const struct flag_group[]){ { "Input", input_flags, AT(input) },
					       { "Filters", filter_flags, AT(filter) },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.options_size = sizeof(struct options),
	.run = run,
};
