#include "cli/help.h"

#include <stdio.h>

#include "base/buffer.h"

enum {
	HELP_COLUMN = 30,
	LINE_WIDTH = 100
};

/* Prints `text` from HELP_COLUMN on, wrapped at spaces, on a line that has `used` columns. */
static void print_wrapped(const char *text, int used)
{
	if (used >= HELP_COLUMN - 1) {
		putchar('\n');
		used = 0;
	}
	while (*text) {
		size_t length = strlen(text);
		const char *space = length > LINE_WIDTH - HELP_COLUMN
					    ? memrchr(text, ' ', LINE_WIDTH - HELP_COLUMN)
					    : NULL;
		if (space)
			length = space - text;
		printf("%*s%.*s\n", HELP_COLUMN - used, "", (int)length, text);
		text += length + (space != NULL);
		used = 0;
	}
}

char *flag_spelling(const struct flag *flag)
{
	static const char *const value_forms[] = {
		[FLAG_USUAL] = " %s",
		[FLAG_MAYBE_ATTACHED] = "[=%s]",
		[FLAG_MAYBE_NEXT] = " [%s]",
	};
	struct buffer out = { 0 };
	if (flag->letter)
		buffer_format(&out, "-%c%s", flag->letter, flag->name ? ", " : "");
	if (flag->name)
		buffer_format(&out, "%s--%s", flag->letter ? "" : "    ", flag->name);
	if (flag->value_name)
		buffer_format(&out, value_forms[flag->form], flag->value_name);
	return buffer_string(&out);
}

static void print_flag(const struct flag *flag)
{
	AUTO_FREE char *spelling = flag_spelling(flag);
	print_wrapped(flag->help, printf("  %s", spelling));
}

void help_print_command(const struct command *command)
{
	printf("%s\n\nUsage: takt %s [FLAGS]%s%s\n", command->summary, command->name,
	       command->arguments ? " " : "", command->arguments ? command->arguments : "");
	for (const struct flag_group *group = command->groups; group->flags; group++) {
		if (group->title)
			printf("\n%s:\n", group->title);
		for (const struct flag *flag = group->flags; flag->set; flag++)
			if (flag->help)
				print_flag(flag);
	}
	if (command->examples)
		printf("\nExamples:\n%s", command->examples);
}

void help_print_overview(const struct command *const *commands)
{
	puts("takt tells you where your program's time went.\n\nUsage: takt COMMAND [FLAGS]\n");
	for (; *commands; commands++)
		printf("  %-16s%s\n", (*commands)->name, (*commands)->summary);
	puts("\n'takt COMMAND --help' lists a command's flags. 'takt --version' prints the "
	     "version.\n'takt help --man [COMMAND]' prints a man page, and 'takt help --completion "
	     "SHELL' a script.");
}
