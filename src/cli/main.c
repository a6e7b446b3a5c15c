#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/from_perf.h"
#include "cli/help.h"
#include "cli/shrunk_file.h"
#include "lib/event_names.h"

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
	flags_release(command, options);
	if (error && error->is_usage)
		return error_hint(error, "See: takt %s --help", command->name);
	return error;
}

/* Whether `word` is the first of the two in the command's name. */
static bool is_parent_of(const char *word, const struct command *command)
{
	size_t length = strlen(word);
	return strncmp(command->name, word, length) == 0 && command->name[length] == ' ';
}

static bool is_parent(const char *word)
{
	for (const struct command *const *command = commands; *command; command++)
		if (is_parent_of(word, *command))
			return true;
	return false;
}

static struct error *hint_at_command(struct error *error, const char *word)
{
	struct takt_guess guess = takt_guess_start(word);
	for (const struct command *const *command = commands; *command; command++)
		if ((*command)->name[0] == word[0]) /* or perf's evlist would be a slip for list */
			takt_guess_consider(&guess, (*command)->name);
	return *guess.hint ? error_hint(error, "%s", guess.hint + strlen("\n"))
			   : hint_at_equivalent(error, "", word);
}

static struct error *explain_unknown(char **words)
{
	if (!is_parent(words[0])) {
		struct error *error = error_usage("'%s' is not a takt command", words[0]);
		return error_hint(hint_at_command(error, words[0]), "See: takt --help");
	}
	struct error *error = error_usage("'%s' needs one of these after it:", words[0]);
	for (const struct command *const *command = commands; *command; command++)
		if (is_parent_of(words[0], *command))
			error_hint(error, "takt %-16s%s", (*command)->name, (*command)->summary);
	if (!words[1] || words[1][0] == '-')
		return error;
	return hint_at_equivalent(error_hint(error, "It does not take '%s'.", words[1]), words[0],
				  words[1]);
}

static const struct command *find_command(char **words, int *count)
{
	for (const struct command *const *command = commands; *command; command++)
		if ((*count = match_name((*command)->name, words)))
			return *command;
	return NULL;
}

static struct error *give_help(char **words)
{
	if (*words && strcmp(*words, "--completion") == 0)
		return completion_print(commands, words[1] ? words[1] : "");
	bool as_man_page = *words && strcmp(*words, "--man") == 0;
	words += as_man_page;
	int count;
	const struct command *command = find_command(words, &count);
	if (command)
		(as_man_page ? manual_print_command : help_print_command)(command);
	else if (!*words || (!words[1] && is_parent(*words)))
		(as_man_page ? manual_print_overview : help_print_overview)(commands);
	else
		return explain_unknown(words);
	return NULL;
}

static bool is_help_flag(const char *word)
{
	return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static struct error *dispatch(int argc, char **argv, struct console *console)
{
	if (argc < 2) {
		help_print_overview(commands);
		console->exit_status = EXIT_USAGE;
		return NULL;
	}
	const char *first = argv[1];
	if (strcmp(first, "--version") == 0 || strcmp(first, "version") == 0) {
		puts("takt " TAKT_VERSION);
		return NULL;
	}
	if (strcmp(first, "help") == 0 || is_help_flag(first))
		return give_help(argv + 2);
	if (is_parent(first) && is_help_flag(argv[2])) {
		help_print_overview(commands);
		return NULL;
	}
	int count;
	const struct command *command = find_command(argv + 1, &count);
	return command ? run_command(command, argc - count, argv + count, console)
		       : explain_unknown(argv + 1);
}

/* Or a file would take a closed stream's place, and get its text. These act as closed ones do. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_PATH | O_CLOEXEC) < 0)
			return;
}

int main(int argc, char **argv)
{
	struct console console = { .argv = argv };
	reserve_standard_descriptors();
	exit_if_mapped_file_shrinks();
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
