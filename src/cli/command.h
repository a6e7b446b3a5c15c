/* A command is a table of flags and a function. The table feeds parsing and all help. */
#pragma once

#include "base/error.h"
#include "cli/console.h"

/* Stores a flag's value, which is NULL if none was given, in its field of the options. */
typedef struct error *flag_setter(void *field, const char *value);

enum flag_form {
	FLAG_USUAL,	     /* needs a value if `value_name` is set, and otherwise takes none */
	FLAG_MAYBE_ATTACHED, /* -z, -z3 or --level=3 */
	FLAG_MAYBE_NEXT,     /* also takes the next word, unless that starts with a dash */
};

struct flag {
	char letter;		/* or 0 */
	const char *name;	/* without dashes, or NULL */
	const char *value_name; /* as help shows it */
	flag_setter *set;
	size_t offset;	  /* of the field, within the group's struct */
	const char *help; /* one capitalised phrase or more, the default last; NULL hides it */
	enum flag_form form;
};

/* Flags that fill one struct, so that commands can share them. */
struct flag_group {
	const char *title;
	const struct flag *flags; /* ends with a row of zeros */
	size_t offset;		  /* of that struct, within the command's options */
};

struct command {
	const char *name;      /* two words for a sub-command */
	const char *arguments; /* for the usage line; NULL if it takes none */
	const char *summary;
	const char *examples;		 /* lines for the end of --help, or NULL */
	const struct flag_group *groups; /* ends with a row of zeros */
	bool runs_program;		 /* flags end at the first word that is not one */

	size_t options_size;
	const void *defaults;		/* the options before any flag; NULL for all zeros */
	void (*release)(void *options); /* for what its own setters allocate, or NULL */

	/* `arguments` ends with NULL. On success takt exits with `console->exit_status`. */
	struct error *(*run)(void *options, char **arguments, struct console *console);
};

/* Setters, with the type of their field. */
flag_setter flag_set_true;  /* bool */
flag_setter flag_set_false; /* bool */
flag_setter flag_set_text;  /* const char * */
flag_setter flag_set_count; /* uint64_t, at least 1 */
flag_setter flag_add_ids;   /* id_list */
flag_setter flag_add_names; /* name_list */
flag_setter flag_ignore;    /* a perf flag that changes no result here */

/*
 * Fills `options` from the words after the command's name, which is argv[0].
 * Sets `arguments` to the words that are left, or to NULL if the user asked for help.
 */
MUST_CHECK struct error *flags_parse(const struct command *command, int argc, char **argv,
				     void *options, char ***arguments);
/* Frees the lists of flag_add_ids() and flag_add_names(), after the command's own `release`. */
void flags_release(const struct command *command, void *options);
