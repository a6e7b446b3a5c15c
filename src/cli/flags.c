#include <getopt.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/parse.h"
#include "cli/command.h"
#include "cli/from_perf.h"

struct error *flag_set_true(void *field, UNUSED const char *value)
{
	*(bool *)field = true;
	return NULL;
}

struct error *flag_set_false(void *field, UNUSED const char *value)
{
	*(bool *)field = false;
	return NULL;
}

struct error *flag_set_text(void *field, const char *value)
{
	*(const char **)field = value;
	return NULL;
}

struct error *flag_set_count(void *field, const char *value)
{
	return parse_number(value, 1, INT64_MAX, field);
}

struct error *flag_add_ids(void *field, const char *value)
{
	return parse_id_list(value, field);
}

struct error *flag_add_names(void *field, const char *value)
{
	name_list *names = field;
	size_t before = names->count;
	parse_name_list(value, names);
	return names->count > before ? NULL : error_usage("the list is empty");
}

struct error *flag_ignore(UNUSED void *field, UNUSED const char *value)
{
	return NULL;
}

/* getopt_long() returns a letter, or this plus the flag's place in `flags`. */
enum {
	FIRST_LONG_CODE = 256,
	HELP_CODE = 'h'
};

struct parser {
	VEC(struct flag) flags; /* with offsets into the command's options */
	VEC(struct option) names;
	struct buffer letters;
};

static void parser_free(struct parser *parser)
{
	VEC_FREE(&parser->flags);
	VEC_FREE(&parser->names);
	buffer_free(&parser->letters);
}

static void parser_add(struct parser *parser, struct flag flag)
{
	int value = flag.form != FLAG_USUAL ? optional_argument
		    : flag.value_name	    ? required_argument
					    : no_argument;
	if (flag.name)
		VEC_PUSH(&parser->names,
			 (struct option){ flag.name, value, NULL,
					  FIRST_LONG_CODE + (int)parser->flags.count });
	if (flag.letter) {
		buffer_add_char(&parser->letters, flag.letter);
		buffer_repeat(&parser->letters, ':', value);
	}
	VEC_PUSH(&parser->flags, flag);
}

static void parser_init(struct parser *parser, const struct command *command)
{
	buffer_add_text(&parser->letters, command->runs_program ? "+:h" : ":h");
	VEC_PUSH(&parser->names, (struct option){ "help", no_argument, NULL, HELP_CODE });
	for (const struct flag_group *group = command->groups; group->flags; group++) {
		for (const struct flag *row = group->flags; row->set; row++) {
			struct flag flag = *row;
			flag.offset += group->offset;
			parser_add(parser, flag);
		}
	}
	VEC_PUSH(&parser->names, (struct option){ 0 });
}

static const struct flag *find_flag(const struct parser *parser, int code)
{
	VEC_FOR_EACH(flag, &parser->flags)
		if (code &&
		    (code == flag->letter || code - FIRST_LONG_CODE == flag - parser->flags.items))
			return flag;
	return NULL;
}

static struct error *about_flag(struct error *error, const struct flag *flag, int code)
{
	return code < FIRST_LONG_CODE ? error_context(error, "-%c", code)
				      : error_context(error, "--%s", flag->name);
}

static struct error *explain_refusal(const struct command *command, const struct parser *parser,
				     int code, const char *word)
{
	const struct flag *flag = find_flag(parser, optopt);
	if (flag)
		return about_flag(error_usage(code == ':' ? "needs a value" : "takes no value"),
				  flag, optopt);
	AUTO_FREE char *typed =
		optopt ? xasprintf("-%c", optopt) : xstrndup(word, strcspn(word, "="));
	return hint_at_equivalent(error_usage("takt does not take the flag %s here", typed),
				  command->name, typed);
}

static struct error *explain_argument(const struct parser *parser, const char *word)
{
	struct error *error = error_usage("unexpected argument '%s'", word);
	bool is_input = find_flag(parser, 'i') && access(word, F_OK) == 0;
	return is_input ? error_hint(error, "To read it, put -i before it.") : error;
}

struct error *flags_parse(const struct command *command, int argc, char **argv, void *options,
			  char ***arguments)
{
	AUTO(parser_free) struct parser parser = { 0 };
	parser_init(&parser, command);
	const char *letters = buffer_string(&parser.letters);
	*arguments = NULL;
	for (int code; (code = getopt_long(argc, argv, letters, parser.names.items, NULL)) != -1;) {
		if (code == HELP_CODE)
			return NULL;
		const struct flag *flag = find_flag(&parser, code);
		if (!flag)
			return explain_refusal(command, &parser, code, argv[optind - 1]);
		const char *value = optarg;
		if (!value && flag->form == FLAG_MAYBE_NEXT && optind < argc &&
		    argv[optind][0] != '-')
			value = argv[optind++];
		TRY(about_flag(flag->set((char *)options + flag->offset, value), flag, code));
	}
	if (optind < argc && !command->arguments)
		return explain_argument(&parser, argv[optind]);
	*arguments = argv + optind;
	return NULL;
}

void flags_release(const struct command *command, void *options)
{
	if (command->release)
		command->release(options);
	for (const struct flag_group *group = command->groups; group->flags; group++) {
		for (const struct flag *flag = group->flags; flag->set; flag++) {
			void *field = (char *)options + group->offset + flag->offset;
			if (flag->set == flag_add_ids)
				VEC_FREE((id_list *)field);
			else if (flag->set == flag_add_names)
				name_list_free(field);
		}
	}
}
