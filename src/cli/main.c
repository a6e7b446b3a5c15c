#include <stdio.h>
#include <string.h>

#include "cli/command.h"

enum {
	EXIT_USAGE = 2
};

/* Each is defined in the file of its name. */
extern const struct command annotate_command;
extern const struct command diff_command;
extern const struct command doctor_command;
extern const struct command export_command;
extern const struct command list_command;
extern const struct command record_command;
extern const struct command regions_command;
extern const struct command report_command;
extern const struct command sched_latency_command;
extern const struct command sched_record_command;
extern const struct command sched_timehist_command;
extern const struct command script_command;
extern const struct command stat_command;
extern const struct command stalls_command;

/* In the order of the overview. */
/* clang-format off */
static const struct command *const commands[] = {
	&record_command,
	&report_command,
	&script_command,
	&annotate_command,
	&diff_command,
	&export_command,
	&sched_record_command,
	&sched_latency_command,
	&sched_timehist_command,
	&stat_command,
	&stalls_command,
	&regions_command,
	&list_command,
	&doctor_command,
	NULL,
};
/* clang-format on */

/* How many of `words` spell the command's name; 0 if they do not. */
static int match_name(const char *name, char **words)
{
	for (int count = 0; words[count]; count++) {
		size_t length = strcspn(name, " ");
		if (strlen(words[count]) != length || strncmp(name, words[count], length) != 0)
			break;
		if (!name[length])
			return count + 1;
		name += length + 1;
	}
	return 0;
}

static struct error *run_command(const struct command *command, int argc, char **argv,
				 struct console *console)
{
	AUTO_FREE void *options = xcalloc(1, command->options_size);
	if (command->defaults)
		memcpy(options, command->defaults, command->options_size);
	char **arguments;
	struct error *error = flags_parse(command, argc, argv, options, &arguments);
	if (!error && !arguments)
		help_print_command(command);
	else if (!error)
		error = command->run(options, arguments, console);
	if (command->release)
		command->release(options);
	if (error && error->is_usage)
		return error_hint(error, "See: takt %s --help", command->name);
	return error;
}

static struct error *explain_unknown(const char *word)
{
	struct error *error = NULL;
	for (const struct command *const *command = commands; *command; command++) {
		const char *name = (*command)->name;
		if (strncmp(name, word, strlen(word)) != 0 || name[strlen(word)] != ' ')
			continue;
		error = error ? error : error_usage("'%s' needs one of these after it:", word);
		error_hint(error, "takt %-16s%s", name, (*command)->summary);
	}
	return error ? error : error_usage("'%s' is not a takt command\nSee: takt --help", word);
}

static struct error *dispatch(int argc, char **argv, struct console *console)
{
	const char *first = argc > 1 ? argv[1] : "--help";
	if (strcmp(first, "--version") == 0 || strcmp(first, "version") == 0) {
		puts("takt " TAKT_VERSION);
		return NULL;
	}
	bool wants_help = strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 ||
			  strcmp(first, "-h") == 0;
	if (wants_help && argc <= 2) {
		help_print_overview(commands);
		console->exit_status = argc > 1 ? EXIT_SUCCESS : EXIT_USAGE;
		return NULL;
	}
	for (const struct command *const *command = commands; *command; command++) {
		int words = match_name((*command)->name, argv + 1 + wants_help);
		if (words && wants_help) {
			help_print_command(*command);
			return NULL;
		}
		if (words)
			return run_command(*command, argc - words, argv + words, console);
	}
	return explain_unknown(argv[1 + wants_help]);
}

int main(int argc, char **argv)
{
	struct console console = { .argv = argv };
	struct error *error = dispatch(argc, argv, &console);
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error = error_errno("cannot write to standard output");
	console_flush(&console);
	warnings_free(&console.warnings);
	if (error) {
		console_say("%s", error->message);
		console.exit_status = error->is_usage ? EXIT_USAGE : EXIT_FAILURE;
		error_free(error);
	}
	return console.exit_status;
}
