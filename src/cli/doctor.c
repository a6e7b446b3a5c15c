#include "render/doctor.h"
#include "cli/display.h"

struct options {
	enum output_format format;
};

static struct error *run(void *parsed, UNUSED char **arguments, struct console *console)
{
	const struct options *options = parsed;
	if (options->format == FORMAT_CSV)
		return error_usage("--format: doctor prints text or json");
	struct checkup checkup;
	doctor_examine(&checkup);
	struct output out = { .file = stdout };
	if (options->format == FORMAT_JSON)
		doctor_write_json(&out, &checkup);
	else
		doctor_write_text(&out, &checkup);
	output_finish(&out);
	if (checkup.findings[CHECK_SAMPLING].verdict != VERDICT_WORKS)
		console->exit_status = EXIT_FAILURE;
	return NULL;
}

static const struct flag flags[] = {
	{ 0, "format", "FORMAT", flag_set_format, offsetof(struct options, format),
	  "As text or json. Default: text" },
	{ 0 },
};

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Try what works on this machine, and say how to fix the rest",
	.examples = "  takt doctor\n"
		    "  sudo takt doctor --format json\n",
	.groups = (const struct flag_group[]){ { "Output", flags, 0 }, { 0 } },
	.options_size = sizeof(struct options),
	.run = run,
};
