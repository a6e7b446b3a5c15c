/* Each script is the commands and their flags as data, and a few lines that use it. */
#include <stdio.h>
#include <string.h>

#include "cli/help.h"

typedef void flag_printer(const struct command *command, const struct flag *flag);

static void print_each_flag(const struct command *command, flag_printer *print)
{
	for (const struct flag_group *group = command->groups; group->flags; group++)
		for (const struct flag *flag = group->flags; flag->set; flag++)
			if (flag->help)
				print(command, flag);
}

/* Its first sentence, less the characters that mean something to a shell's completion. */
static void print_description(const char *text)
{
	for (; *text && strncmp(text, ". ", 2) != 0; text++)
		if (!strchr("'\\[]:", *text))
			putchar(*text);
}

static bool needs_value(const struct flag *flag)
{
	return flag->value_name && flag->form == FLAG_USUAL;
}

static bool takes_path(const struct flag *flag)
{
	return needs_value(flag) &&
	       (strcmp(flag->value_name, "FILE") == 0 || strcmp(flag->value_name, "DIR") == 0);
}

/* Of "sched record", `parent` is the length of "sched", and `word` is "record". */
struct name_parts {
	int parent;
	const char *word;
};

static struct name_parts split_name(const struct command *command)
{
	const char *space = strchr(command->name, ' ');
	return space ? (struct name_parts){ (int)(space - command->name), space + 1 }
		     : (struct name_parts){ 0, command->name };
}

static void print_bash_flag(UNUSED const struct command *command, const struct flag *flag)
{
	if (flag->letter)
		printf(" -%c", flag->letter);
	if (flag->name)
		printf(" --%s", flag->name);
}

static void print_bash(const struct command *const *commands)
{
	puts("_takt() {\n\tlocal word=${COMP_WORDS[COMP_CWORD]} "
	     "before=\"${COMP_WORDS[*]:1:COMP_CWORD-1} \" name rest words=");
	puts("\tlocal -A flags_of=(");
	for (; *commands; commands++) {
		printf("\t\t['%s']='--help", (*commands)->name);
		print_each_flag(*commands, print_bash_flag);
		puts("'");
	}
	puts("\t)\n"
	     "\tfor name in \"${!flags_of[@]}\"; do\n"
	     "\t\tif [[ $before == \"$name \"* ]]; then\n"
	     "\t\t\t[[ $word != -* || $before == *' -- '* ]] || words=${flags_of[$name]}\n"
	     "\t\t\t[[ $before != *' -- ' ]] || words=$(compgen -c -- \"$word\")\n"
	     "\t\telif [[ $name == \"${before# }\"* ]]; then\n"
	     "\t\t\trest=${name#\"${before# }\"}\n"
	     "\t\t\twords+=\" ${rest%% *}\"\n"
	     "\t\tfi\n"
	     "\tdone\n"
	     "\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\" | sort -u)\n"
	     "}\n"
	     "complete -o default -F _takt takt");
}

static void print_zsh_form(const struct flag *flag, const char *dashes, const char *name,
			   size_t length)
{
	printf(" \\\n\t\t'*%s%.*s%s[", dashes, (int)length, name,
	       !needs_value(flag) ? ""
	       : dashes[1]	  ? "="
				  : "+");
	print_description(flag->help);
	printf("]%s'", takes_path(flag) ? ":path:_files" : needs_value(flag) ? ":value: " : "");
}

static void print_zsh_flag(UNUSED const struct command *command, const struct flag *flag)
{
	if (flag->letter)
		print_zsh_form(flag, "-", &flag->letter, 1);
	if (flag->name)
		print_zsh_form(flag, "--", flag->name, strlen(flag->name));
}

static void print_zsh(const struct command *const *commands)
{
	puts("#compdef takt\nlocal before=\"${words[2,CURRENT-1]} \"\nlocal -aU next\ncase $before "
	     "in");
	for (const struct command *const *command = commands; *command; command++) {
		int count = split_name(*command).parent ? 2 : 1;
		printf("'%s '*)\n\tshift %d words; (( CURRENT -= %d ))\n\t_arguments -S",
		       (*command)->name, count, count);
		print_each_flag(*command, print_zsh_flag);
		printf(" \\\n\t\t'%s'\n\treturn;;\n",
		       (*command)->runs_program ? "*::program:_normal" : "*:file:_files");
	}
	puts("esac");
	for (; *commands; commands++) {
		struct name_parts name = split_name(*commands);
		if (name.parent)
			printf("[[ $before == ' ' ]] && next+=(%.*s)\n", name.parent,
			       (*commands)->name);
		printf("[[ $before == '%.*s ' ]] && next+=('%s:", name.parent, (*commands)->name,
		       name.word);
		print_description((*commands)->summary);
		puts("')");
	}
	puts("_describe command next");
}

static void print_fish_flag(const struct command *command, const struct flag *flag)
{
	printf("complete -c takt -n '__takt_in \"%s\"'", command->name);
	if (flag->letter)
		printf(" -s %c", flag->letter);
	if (flag->name)
		printf(" -l %s", flag->name);
	printf("%s -d '", takes_path(flag) ? " -r" : needs_value(flag) ? " -x" : "");
	print_description(flag->help);
	puts("'");
}

static void print_fish(const struct command *const *commands)
{
	puts("function __takt_words\n\tset -l words (commandline -opc)\n\techo "
	     "\"$words[2..]\"\nend\n"
	     "function __takt_at\n\ttest (__takt_words) = \"$argv\"\nend\n"
	     "function __takt_in\n\tstring match -q -- \"$argv *\" (__takt_words)' '\nend");
	for (; *commands; commands++) {
		struct name_parts name = split_name(*commands);
		if (name.parent)
			printf("complete -c takt -f -n __takt_at -a %.*s\n", name.parent,
			       (*commands)->name);
		printf("complete -c takt -f -n '__takt_at %.*s' -a %s -d '", name.parent,
		       (*commands)->name, name.word);
		print_description((*commands)->summary);
		puts("'");
		print_each_flag(*commands, print_fish_flag);
	}
}

struct error *completion_print(const struct command *const *commands, const char *shell)
{
	if (strcmp(shell, "bash") == 0)
		print_bash(commands);
	else if (strcmp(shell, "zsh") == 0)
		print_zsh(commands);
	else if (strcmp(shell, "fish") == 0)
		print_fish(commands);
	else
		return error_usage("takt completes in bash, zsh and fish\nName one: takt help "
				   "--completion bash");
	return NULL;
}
