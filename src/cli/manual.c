/* Man pages, in roff. */
#include <stdio.h>
#include <string.h>

#include "cli/help.h"

/* `space` stands for each space, so that a command's name can become that of its page. */
static void print_roff(const char *text, const char *space)
{
	fputs("\\&", stdout); /* so that a leading dot is no request */
	for (; *text; text++) {
		if (*text == ' ')
			fputs(space, stdout);
		else if (*text == '\\')
			fputs("\\e", stdout);
		else if (*text == '\'')
			fputs("\\(aq", stdout);
		else if (*text == '-')
			fputs("\\-", stdout);
		else
			putchar(*text);
	}
}

static void print_line(const char *text)
{
	print_roff(text, " ");
	putchar('\n');
}

static void print_flags(const struct command *command)
{
	puts(".SH OPTIONS");
	for (const struct flag_group *group = command->groups; group->flags; group++) {
		if (group->title)
			printf(".SS %s\n", group->title);
		for (const struct flag *flag = group->flags; flag->set; flag++) {
			if (!flag->help)
				continue;
			AUTO_FREE char *spelling = flag_spelling(flag);
			fputs(".TP\n.B ", stdout);
			print_line(spelling + strspn(spelling, " "));
			print_line(flag->help);
		}
	}
}

void manual_print_command(const struct command *command)
{
	fputs(".TH takt\\-", stdout);
	print_roff(command->name, "\\-");
	fputs(" 1 \"\" \"takt " TAKT_VERSION "\"\n.SH NAME\ntakt\\-", stdout);
	print_roff(command->name, "\\-");
	fputs(" \\- ", stdout);
	print_line(command->summary);
	printf(".SH SYNOPSIS\n.B takt %s\n[FLAGS] ", command->name);
	print_line(command->arguments ? command->arguments : "");
	print_flags(command);
	if (command->examples) {
		puts(".SH EXAMPLES\n.nf");
		print_roff(command->examples, " ");
		puts(".fi");
	}
	puts(".SH SEE ALSO\n.BR takt (1)");
}

void manual_print_overview(const struct command *const *commands)
{
	puts(".TH takt 1 \"\" \"takt " TAKT_VERSION "\"\n"
	     ".SH NAME\ntakt \\- tell where a program's time went\n"
	     ".SH SYNOPSIS\n.B takt\nCOMMAND [FLAGS]\n"
	     ".SH DESCRIPTION\ntakt records and reads the perf.data files of Linux perf, and "
	     "spells its flags as perf does.\n"
	     "The whole manual is in share/doc/takt, under the prefix where takt is installed.\n"
	     ".SH COMMANDS");
	for (; *commands; commands++) {
		fputs(".TP\n.BR takt\\-", stdout);
		print_roff((*commands)->name, "\\-");
		puts(" (1)");
		print_line((*commands)->summary);
	}
	puts(".SH EXIT STATUS\n0 on success, 1 on failure, 2 on wrong usage, and 3 when diff "
	     "\\-\\-fail\\-above trips.\n"
	     "Unless takt itself failed, a command that ran a program exits as that program did.\n"
	     ".SH FILES\n.TP\n.B $XDG_CACHE_HOME/takt\nPrivate copies of sampled binaries and of "
	     "the kernel's symbols.");
}
