#include "render/stalls.h"

#include <strings.h>

#include "analysis/stalls_file.h"
#include "analysis/stalls_live.h"
#include "cli/display.h"
#include "cli/result_file.h"

struct options {
	struct target_options target;
	const struct takt_model *model;
	enum smt_setting smt;
	const char *input, *output;
	enum output_format format;
	bool prints_events;
};

static struct error *write_result(struct result_file *file, struct stalls *stalls,
				  enum output_format format, const char *subject,
				  struct console *console)
{
	TRY(stalls_evaluate(stalls));
	if (format == FORMAT_HTML)
		stalls_write_html(&file->out, stalls, subject);
	else
		stalls_write(&file->out, stalls, format);
	for (size_t i = 0; format == FORMAT_CSV && i < stalls->notes.count; i++)
		warnings_add(&console->warnings, "%s", stalls->notes.items[i]);
	return result_file_commit(file);
}

static struct error *write_model_events(const struct options *options, struct buffer *out,
					struct warnings *warnings)
{
	/* Most machines run the watchdog, and groups that allow for it fit the others too. */
	AUTO(packing_free) struct packing packing = { options->model, .has_watchdog = true };
	if (options->smt == SMT_UNKNOWN && stalls_depend_on_smt(options->model))
		warnings_add(warnings, "these events are for a machine with SMT on\n"
				       "If it is off there, add --smt off.");
	TRY(stalls_pack(&packing, options->smt != SMT_OFF));
	packing_write(&packing, options->model->pmu, out);
	return NULL;
}

static struct error *write_own_events(struct buffer *out)
{
	AUTO(stalls_plan_free) struct stalls_plan plan = { 0 };
	TRY(stalls_plan(&plan, NULL));
	if (plan.pmu_count != 1)
		return error_usage("%s\nName a CPU with --cpu.",
				   plan.pmu_count ? "this machine has several kinds of core"
						  : TAKT_NO_PMU);
	buffer_add_text(out, buffer_string(&plan.events));
	return NULL;
}

static struct error *print_events(const struct options *options, struct result_file *file,
				  struct console *console)
{
	TRY(options->model ? write_model_events(options, &file->out.text, &console->warnings)
			   : write_own_events(&file->out.text));
	buffer_add_char(&file->out.text, '\n');
	return result_file_commit(file);
}

static struct error *analyse_file(const struct options *options, struct result_file *file,
				  struct console *console)
{
	AUTO(counter_csv_free) struct counter_csv csv = { 0 };
	AUTO(stalls_free) struct stalls stalls = { 0 };
	TRY(counter_csv_read(&csv, options->input));
	TRY(error_context(stalls_from_file(&stalls, &csv, options->model, options->smt),
			  "cannot analyse %s", options->input));
	if (csv.is_incomplete)
		stalls_note(&stalls, "The counts are incomplete: some threads may be missing.");
	const char *subject = strcmp(options->input, "-") == 0 ? NULL : options->input;
	return write_result(file, &stalls, options->format, subject, console);
}

static bool is_attached(const struct target_options *target)
{
	return target_names_tasks(target) || target_names_cpus(target);
}

static struct error *measure(const struct options *options, char **program,
			     struct result_file *file, struct console *console)
{
	AUTO(stalls_plan_free) struct stalls_plan plan = { 0 };
	AUTO(takt_events_free) struct takt_events events = { 0 };
	AUTO(stalls_free) struct stalls stalls = { 0 };
	TRY(stalls_plan(&plan, options->model));
	if (takt_events_parse(&events, buffer_string(&plan.events)) != 0)
		return error_new("%s", events.error);

	struct counting *counting = NULL;
	struct error *error =
		counting_open(&counting, &events, &options->target, program, &console->warnings);
	error = error ? error : counting_start(counting);
	if (!error) {
		counting_wait(counting, -1);
		stalls_from_counting(&stalls, &plan, counting);
	}
	console->exit_status = counting_close(counting);
	TRY(error);
	/* JSON on standard error must stay JSON, and a file is read by others. */
	bool holds_warnings = options->format == FORMAT_TEXT ? options->output != NULL
							     : options->format != FORMAT_CSV;
	for (const char *warning; holds_warnings && (warning = warnings_take(&console->warnings));)
		stalls_note(&stalls, "%s", warning);
	const char *subject = is_attached(&options->target) ? NULL : program[0];
	return write_result(file, &stalls, options->format, subject, console);
}

static struct error *run(void *parsed, char **arguments, struct console *console)
{
	const struct options *options = parsed;
	bool measures = arguments[0] || is_attached(&options->target);
	if (measures + options->prints_events + (options->input != NULL) != 1)
		return error_usage("give one of: something to measure, -i FILE, or --print-events\n"
				   "For example: takt stalls -- ./server");
	if (options->smt != SMT_UNKNOWN &&
	    (measures || (options->prints_events && !options->model)))
		return error_usage("--smt describes another machine; this one's is detected");
	if (options->prints_events && options->format == FORMAT_HTML)
		return error_usage("--print-events has no page\nLeave out --format html.");

	AUTO(result_file_close) struct result_file file = { 0 };
	TRY(result_file_open_as(&file, options->output || measures ? options->output : "-",
				options->format));
	if (measures)
		return measure(options, arguments, &file, console);
	return (options->input ? analyse_file : print_events)(options, &file, console);
}

static struct error *set_smt(void *field, const char *value)
{
	bool is_on = strcasecmp(value, "on") == 0;
	*(enum smt_setting *)field = is_on ? SMT_ON : SMT_OFF;
	return is_on || strcasecmp(value, "off") == 0
		       ? NULL
		       : error_usage("'%s' is neither on nor off", value);
}

static void release(void *parsed)
{
	target_options_free(&((struct options *)parsed)->target);
}

#define AT(field) offsetof(struct options, field)

static const struct flag measuring_flags[] = {
	{ 'p', "pid", "PIDS", flag_add_ids, AT(target.pids), "Measure running processes" },
	{ 't', "tid", "TIDS", flag_add_ids, AT(target.tids), "Measure running threads" },
	{ 'a', "all-cpus", NULL, flag_set_true, AT(target.all_cpus), "Measure all CPUs" },
	{ 'C', NULL, "CPUS", flag_add_ids, AT(target.cpus), "Measure these CPUs, such as 0,2-3" },
	{ 0 },
};

static const struct flag remote_flags[] = {
	{ 0, "cpu", "MODEL", flag_set_model, AT(model),
	  "Its CPU, such as sapphirerapids, zen4 or neoverse-v2" },
	{ 0, "print-events", NULL, flag_set_true, AT(prints_events),
	  "Print the events to give to perf stat -e" },
	{ 'i', "input", "FILE", flag_set_text, AT(input), "Analyse the output of perf stat -x" },
	{ 0, "smt", "on|off", set_smt, AT(smt), "Whether its cores run two threads" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ 'o', "output", "FILE", flag_set_text, AT(output), "Write the result here" },
	{ 0, "format", "FORMAT", flag_set_format_or_html, AT(format),
	  "As text, json, csv or html. Default: text" },
	{ 0 },
};

const struct command stalls_command = {
	.name = "stalls",
	.arguments = "[-- COMMAND [ARGUMENT...]]",
	.summary = "Show why the CPU stalls",
	.examples = "  takt stalls -- ./server\n"
		    "  takt stalls -p 1234 -- sleep 10\n"
		    "  takt stalls --cpu zen4 --print-events\n"
		    "  takt stalls --cpu zen4 -i counts.csv\n",
	.groups = (const struct flag_group[]){ { "This machine", measuring_flags, 0 },
					       { "Another machine", remote_flags, 0 },
					       { "Output", output_flags, 0 },
					       { 0 } },
	.runs_program = true,
	.options_size = sizeof(struct options),
	.release = release,
	.run = run,
};
