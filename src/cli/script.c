#include "render/script.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/input.h"
#include "render/about.h"

enum {
	PIPE_SIZE = 1 << 20 /* the most that an ordinary user gets by default */
};

struct options {
	struct input_options input;
	struct script_options script;
	bool with_header, only_header;
};

static struct error *set_fields(void *field, const char *value)
{
	return script_fields_parse(field, value);
}

#define AT(field) offsetof(struct options, field)

static const struct flag output_flags[] = {
	{ 'F', "fields", "FIELDS", set_fields, AT(script.fields),
	  "A list of fields, or changes such as +pid,-period. Start with hw:, sw:, trace:, raw: or "
	  "break: for one type of event. Fields: comm, pid, tid, cpu, misc, time, period, event, "
	  "trace, addr, data_src, weight, ip, sym, symoff, dso, dsoff, srcline, uregs, brstack, "
	  "phys_addr" },
	{ 'G', "hide-call-graph", NULL, flag_set_true, AT(script.hides_stacks),
	  "One line for each sample, without its callers" },
	{ 0, "max-stack", "N", flag_set_count, AT(script.max_stack),
	  "At most N frames of each stack. Default: all" },
	{ 0, "inline", NULL, flag_set_false, AT(script.hides_inlines),
	  "Show inlined functions in stacks. The default" },
	{ 0, "no-inline", NULL, flag_set_true, AT(script.hides_inlines),
	  "Show only real functions" },
	{ 0, "ns", NULL, flag_set_true, AT(script.in_nanoseconds), "Times to the nanosecond" },
	{ 0, "reltime", NULL, flag_set_true, AT(script.time_from_start),
	  "Times since the recording's first sample" },
	{ 0, "deltatime", NULL, flag_set_true, AT(script.time_from_previous),
	  "Times since the sample printed before" },
	{ 0, "header", NULL, flag_set_true, AT(with_header),
	  "First say where and how the recording was made" },
	{ 0, "header-only", NULL, flag_set_true, AT(only_header),
	  "Say only where and how the recording was made" },
	{ 0 },
};

/* A pipe may end on the terminal too, through a pager or a filter. */
static bool output_is_file(void)
{
	struct stat status;
	return !isatty(STDOUT_FILENO) && fstat(STDOUT_FILENO, &status) == 0 &&
	       !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode);
}

static void warn_of_gaps(const struct replay *replay, const struct script_totals *printed)
{
	const struct recording_totals *totals = &replay->recording->totals;
	if (!printed->samples)
		warnings_add(replay->warnings,
			     totals->samples ? "no sample in %s passes the filters"
					     : "%s has no samples",
			     replay->recording->name);
	if (totals->lost)
		warnings_add(replay->warnings,
			     "%" PRIu64 " samples were lost while recording\n"
			     "Record with a larger buffer (-m) or a lower rate (-F).",
			     totals->lost);
	if (totals->throttles)
		warnings_add(replay->warnings,
			     "the kernel paused sampling %" PRIu64
			     " times, so samples are missing\n"
			     "Record at a lower rate (-F).",
			     totals->throttles);
	if (printed->truncated_stacks)
		warnings_add(replay->warnings,
			     "%" PRIu64 " of %" PRIu64
			     " stacks stop short of their outermost caller",
			     printed->truncated_stacks, printed->samples);
}

/* As comments, between the rules by which the Firefox Profiler knows the format. */
static void add_header(struct buffer *out, const struct recording *recording)
{
	AUTO(buffer_free) struct buffer lines = { 0 };
	header_write_text(&lines, recording);
	buffer_add_text(out, "# ========\n");
	for (char *rest = buffer_string(&lines), *line; (line = strsep(&rest, "\n"));)
		if (*line)
			buffer_format(out, "# %s\n", line);
	buffer_add_text(out, "# ========\n#\n");
}

static struct error *print_samples(const struct options *options, const struct replay *replay)
{
	AUTO(buffer_free) struct buffer header = { 0 };
	if (options->with_header || options->only_header)
		add_header(&header, replay->recording);
	if (options->only_header)
		return file_write_all(STDOUT_FILENO, header.data, header.size)
			       ? NULL
			       : error_errno("cannot write the header");
	struct script_totals totals;
	TRY(script_write(STDOUT_FILENO, &header, replay, &options->script, &totals));
	warn_of_gaps(replay, &totals);
	return NULL;
}

static struct error *run(void *parsed, UNUSED char **arguments, struct console *console)
{
	const struct options *options = parsed;
	if (options->script.time_from_start && options->script.time_from_previous)
		return error_usage("give either --reltime or --deltatime, not both");
	AUTO(replay_close) struct replay replay = { 0 };
	TRY(input_open(&replay, &options->input, console));
	if (!output_is_file())
		console_flush(console);
	/* Fewer hand-overs to the reader. It fails harmlessly on anything but a pipe. */
	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE);
	signal(SIGPIPE, SIG_IGN);
	struct error *error = print_samples(options, &replay);
	if (!error || error->code != EPIPE)
		return error;
	error_free(error);
	return NULL;
}

const struct command script_command = {
	.name = "script",
	.summary = "Print every sample of a recording, in time order",
	.examples = "  takt script | stackcollapse-perf.pl | flamegraph.pl > flame.svg\n"
		    "  takt script -F +pid > for-firefox-profiler.txt\n"
		    "  takt script -G -F time,ip,sym --comms nginx\n",
	.groups =
		(const struct flag_group[]){
			{ "Input", input_flags, AT(input) },
			{ "Output", output_flags },
			{ "Filters", filter_flags, AT(script.filter) },
			{ 0 },
		},
	.options_size = sizeof(struct options),
	.run = run,
};
