#include "render/stat.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "cli/display.h"
#include "cli/record.h"
#include "cli/result_file.h"

enum {
	NS_IN_MS = 1000000,
	MOST_INTERVAL_MS = 24 * 3600 * 1000,
};

struct options {
	struct target_options target;
	struct takt_events events;
	uint64_t runs, interval_ms;
	unsigned detail;
	bool per_cpu;
	const char *output, *separator;
	enum output_format format;
};

struct session {
	const struct options *options;
	char **program;
	struct console *console;
	struct result_file file;
	struct stat_writer writer;
	struct stat_table total;
	struct buffer subject;
	bool was_interrupted;
};

/* Events that a ratio needs share a group, so that they count over the same time. */
static const char *const default_events[] = {
	"context-switches,cpu-migrations,page-faults,{cycles,instructions}:W,"
	"{branches,branch-misses}:W",
	"{L1-dcache-loads,L1-dcache-load-misses}:W,{LLC-loads,LLC-load-misses}:W",
	"{L1-icache-loads,L1-icache-load-misses}:W,{dTLB-loads,dTLB-load-misses}:W,"
	"{iTLB-loads,iTLB-load-misses}:W",
	"{L1-dcache-prefetches,L1-dcache-prefetch-misses}:W",
};

static struct error *add_default_events(struct options *options)
{
	struct takt_events *events = &options->events;
	size_t named = events->count;
	if (!named)
		TRY(flag_add_events(events, target_names_cpus(&options->target) ? "cpu-clock"
										: "task-clock"));
	for (size_t i = named > 0; i <= options->detail && i < COUNT_OF(default_events); i++)
		TRY(flag_add_events(events, default_events[i]));
	for (size_t i = named; i < events->count; i++) {
		*strchrnul(events->items[i].name, ':') = '\0';
		events->items[i].has_modifiers = false;
	}
	return NULL;
}

static void describe_subject(struct session *session)
{
	const struct target_options *target = &session->options->target;
	struct buffer *out = &session->subject;
	const id_list *lists[] = { &target->pids, &target->tids, &target->cpus };
	static const char *const nouns[] = { "process ", "thread ", "CPU " };
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		VEC_FOR_EACH(id, lists[i])
			buffer_format(out, "%s%" PRIu32, out->size ? "," : nouns[i], *id);
	if (!out->size && target->all_cpus)
		buffer_add_text(out, "all CPUs");
	if (out->size)
		return;
	for (char **word = session->program; *word; word++)
		buffer_format(out, "%c%s", out->size ? ' ' : '\'', *word);
	buffer_add_char(out, '\'');
}

/* What a script reads from standard error must keep its format, so notes go inside it. */
static void show_notes(struct session *session)
{
	if (session->options->output || session->writer.format == FORMAT_TEXT)
		console_flush(session->console);
	else if (session->writer.format == FORMAT_CSV)
		stat_write_comments(&session->writer, &session->console->warnings);
}

static void init_table(const struct session *session, const struct counting *counting,
		       struct stat_table *table)
{
	stat_init(table, counting_events(counting),
		  session->options->per_cpu ? counting_cpus(counting) : NULL);
}

static struct error *write_intervals(struct session *session, struct counting *counting,
				     struct count *counts)
{
	uint64_t period = session->options->interval_ms * NS_IN_MS;
	bool has_ended = false;
	for (uint64_t start = 0, end; !has_ended; start = end) {
		uint64_t left = period - counting_elapsed_ns(counting) % period;
		has_ended = counting_wait(counting, (int)howmany(left, NS_IN_MS));
		end = counting_elapsed_ns(counting);
		counting_step(counting, session->options->per_cpu, counts);
		AUTO(stat_free) struct stat_table table = { 0 };
		init_table(session, counting, &table);
		stat_add_run(&table, counts, end - start);
		stat_derive(&table);
		show_notes(session);
		stat_write_interval(&session->writer, &table, end);
		TRY(result_file_commit(&session->file));
	}
	return NULL;
}

static void add_own_time(struct stat_mean *mean, const struct counting *counting,
			 enum own_event which)
{
	struct count count = counting_own(counting, which);
	if (count.state == COUNT_VALID)
		stat_mean_add(mean, count.value);
}

static struct error *count_run(struct session *session, struct counting *counting)
{
	struct stat_table *total = &session->total;
	if (!total->rows.count)
		init_table(session, counting, total);
	AUTO_FREE struct count *counts = xcalloc(total->rows.count, sizeof(*counts));
	if (!session->program[0] && session->writer.format == FORMAT_TEXT && isatty(STDERR_FILENO))
		console_say("counting; Ctrl-C ends it");
	TRY(counting_start(counting));
	if (session->options->interval_ms)
		TRY(write_intervals(session, counting, counts));
	counting_wait(counting, -1);
	session->was_interrupted = counting_was_interrupted(counting);
	if (session->was_interrupted && total->elapsed_ns.count) {
		warnings_add(&session->console->warnings, "the interrupted run is left out");
		return NULL;
	}
	counting_total(counting, session->options->per_cpu, counts);
	stat_add_run(total, counts, counting_elapsed_ns(counting));
	add_own_time(&total->user_ns, counting, OWN_USER_TIME);
	add_own_time(&total->system_ns, counting, OWN_SYSTEM_TIME);
	return NULL;
}

static struct error *count_runs(struct session *session)
{
	const struct options *options = session->options;
	struct console *console = session->console;
	for (uint64_t i = 0; i < options->runs && !session->was_interrupted; i++) {
		struct counting *counting;
		struct error *error = counting_open(&counting, &options->events, &options->target,
						    session->program, &console->warnings);
		if (!error)
			error = count_run(session, counting);
		int status = counting_close(counting);
		if (error)
			return error;
		if (!status)
			continue;
		console->exit_status = status;
		if (options->runs > 1 && !session->was_interrupted)
			warnings_add(&console->warnings,
				     "the mean includes runs that ended with status %d", status);
	}
	return NULL;
}

static struct error *measure(struct session *session)
{
	const struct options *options = session->options;
	TRY(result_file_open(&session->file, options->output));
	TRY(count_runs(session));
	stat_derive(&session->total);
	describe_subject(session);
	if (session->writer.format == FORMAT_CSV)
		show_notes(session);
	stat_write_total(&session->writer, &session->total, buffer_string(&session->subject),
			 options->output ? NULL : &session->console->warnings);
	return result_file_commit(&session->file);
}

static struct error *check(const struct options *options, char **program)
{
	if (!program[0] && !target_names_cpus(&options->target) &&
	    !target_names_tasks(&options->target))
		return error_usage("name a command to run, a process with -p, or all CPUs with -a");
	if (options->per_cpu && !target_names_cpus(&options->target))
		return error_usage("-A shows each CPU, and so needs -a or -C");
	if (options->runs > 1 && !program[0])
		return error_usage("-r repeats a command; name one");
	if (options->runs > 1 && options->interval_ms)
		return error_usage("-r cannot be combined with -I");
	if (options->separator && options->format == FORMAT_JSON)
		return error_usage("-x cannot be combined with --format json");
	return NULL;
}

static struct error *run(void *parsed, char **arguments, struct console *console)
{
	struct options *options = parsed;
	TRY(check(options, arguments));
	TRY(add_default_events(options));
	struct session session = { options, arguments, console };
	session.writer = (struct stat_writer){ &session.file.out,
					       options->separator ? FORMAT_CSV : options->format,
					       options->separator ? options->separator : "," };
	struct error *error = measure(&session);
	result_file_close(&session.file);
	stat_free(&session.total);
	buffer_free(&session.subject);
	return error;
}

static struct error *add_kernel_events(struct takt_events *events, const char *text, size_t length)
{
	AUTO_FREE char *list = xstrndup(text, length);
	return flag_add_events(events, list);
}

/* Picks out the events that takt measures itself, and hands the stretches between to the parser. */
static struct error *add_events(void *field, const char *value)
{
	static const char *const own[] = { [OWN_DURATION] = "duration_time",
					   [OWN_USER_TIME] = "user_time",
					   [OWN_SYSTEM_TIME] = "system_time" };
	struct takt_events *events = field;
	const char *pending = value;
	for (const char *word = value; *word; word += *word == ',') {
		size_t length = strcspn(word, ",");
		for (size_t i = 0; i < COUNT_OF(own); i++) {
			if (length != strlen(own[i]) || strncasecmp(word, own[i], length) != 0)
				continue;
			if (word > pending)
				TRY(add_kernel_events(events, pending,
						      (size_t)(word - pending) - 1));
			TRY(flag_add_events(events, "dummy"));
			struct takt_event *event = &events->items[events->count - 1];
			event->attr =
				(struct perf_event_attr){ .type = EVENT_TYPE_OWN, .config = i };
			snprintf(event->name, sizeof(event->name), "%s", own[i]);
			pending = word + length + (word[length] == ',');
		}
		word += length;
	}
	return *pending || pending == value ? flag_add_events(events, pending) : NULL;
}

static struct error *add_detail(void *field, UNUSED const char *value)
{
	++*(unsigned *)field;
	return NULL;
}

static struct error *set_interval(void *field, const char *value)
{
	return parse_number(value, 1, MOST_INTERVAL_MS, field);
}

static struct error *set_separator(void *field, const char *value)
{
	if (!value[0])
		return error_usage("the separator is empty");
	return flag_set_text(field, strcmp(value, "\\t") == 0 ? "\t" : value);
}

static void release(void *parsed)
{
	struct options *options = parsed;
	takt_events_free(&options->events);
	target_options_free(&options->target);
}

#define AT(field) offsetof(struct options, field)

static const struct flag counting_flags[] = {
	{ 'e', "event", "EVENTS", add_events, AT(events),
	  "What to count, instead of the usual events" },
	{ 'd', "detailed", NULL, add_detail, AT(detail), "Add cache events; up to three times" },
	{ 'r', "repeat", "N", flag_set_count, AT(runs),
	  "Run N times, for the mean and its spread" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 'I', "interval-print", "MS", set_interval, AT(interval_ms), "Print counts this often" },
	{ 'A', "no-aggr", NULL, flag_set_true, AT(per_cpu), "A row for each CPU, with -a or -C" },
	{ 'x', "field-separator", "TEXT", set_separator, AT(separator),
	  "Columns for scripts, in perf's order" },
	{ 0, "format", "FORMAT", flag_set_format, AT(format),
	  "As text, json, or csv in the columns of -x. Default: text" },
	{ 'o', "output", "FILE", flag_set_text, AT(output), "Write here, not to standard error" },
	{ 'B', "big-num", NULL, flag_ignore },
	{ 0 },
};

const struct command stat_command = {
	.name = "stat",
	.arguments = "[-- COMMAND [ARGUMENT...]]",
	.summary = "Count events in a program, running processes or the whole machine",
	.examples = "  takt stat -- make\n"
		    "  takt stat -r 10 -e cycles,instructions -- ./benchmark\n"
		    "  sudo takt stat -a -A -I 1000\n",
	.groups = (const struct flag_group[]){ { "Target", target_flags, AT(target) },
					       { "Counting", counting_flags, 0 },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.runs_program = true,
	.options_size = sizeof(struct options),
	.defaults = &(const struct options){ .runs = 1 },
	.release = release,
	.run = run,
};
