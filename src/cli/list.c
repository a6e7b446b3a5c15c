#include "render/list.h"

#include "cli/display.h"

struct options {
	const struct takt_model *model;
	enum output_format format;
	bool hides_descriptions;
};

static struct error *run(void *untyped, char **arguments, struct console *console)
{
	const struct options *options = untyped;
	struct catalog_query query = { arguments, options->model, options->format != FORMAT_TEXT };
	AUTO(catalog_free) struct catalog catalog = { 0 };
	TRY(catalog_load(&catalog, &query, &console->warnings));
	if (!catalog.entries.count)
		warnings_add(&console->warnings, "no event matches");
	struct output out = { stdout };
	list_write(&catalog, options->format, !options->hides_descriptions, &out);
	output_finish(&out);
	return NULL;
}

#define AT(field) offsetof(struct options, field)

static const struct flag flags[] = {
	{ 0, "cpu", "MODEL", flag_set_model, AT(model),
	  "List the events of this CPU, such as zen4" },
	{ 0, "format", "FORMAT", flag_set_format, AT(format),
	  "As text, json or csv. Default: text" },
	{ 0, "no-desc", NULL, flag_set_true, AT(hides_descriptions), "Leave out descriptions" },
	{ 'd', "desc", NULL, flag_set_false, AT(hides_descriptions) },
	{ 'v', "long-desc", NULL, flag_set_false, AT(hides_descriptions) },
	{ 0 },
};

const struct command list_command = {
	.name = "list",
	.arguments = "[CATEGORY or PATTERN...]",
	.summary = "List the events that -e takes",
	.examples = "  takt list stall\n"
		    "  takt list 'sched:*'\n"
		    "  takt list portable sw hw cache sysfs vendor tracepoint\n"
		    "  takt list --cpu neoverse-v2\n",
	.groups = (const struct flag_group[]){ { "Options", flags }, { 0 } },
	.options_size = sizeof(struct options),
	.run = run,
};
