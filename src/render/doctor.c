#include "render/doctor.h"

#include "base/text.h"
#include "render/json.h"

enum {
	TITLE_WIDTH = 24,
	VERDICT_WIDTH = 10,
};

static const char *const verdict_names[] = {
	[VERDICT_UNTESTED] = "untested",
	[VERDICT_WORKS] = "ok",
	[VERDICT_LIMITED] = "limited",
	[VERDICT_FAILS] = "no",
};

static void write_finding(struct buffer *out, const struct finding *finding)
{
	buffer_format(out, "%-*s%-*s", TITLE_WIDTH, finding->title, VERDICT_WIDTH,
		      verdict_names[finding->verdict]);
	text_add_printable(out, finding->detail, strlen(finding->detail));
	buffer_add_char(out, '\n');
	/* Barely indented and never wrapped, so that a command can be copied whole. */
	for (const char *line = finding->fix; *line;) {
		size_t length = strcspn(line, "\n");
		buffer_add_text(out, "    -> ");
		text_add_printable(out, line, length);
		buffer_add_char(out, '\n');
		line += length + (line[length] != '\0');
	}
}

void doctor_write_text(struct output *out, const struct checkup *checkup)
{
	for (enum check check = 0; check < CHECK_COUNT; check++)
		write_finding(&out->text, &checkup->findings[check]);
}

void doctor_write_json(struct output *out, const struct checkup *checkup)
{
	struct json json = { .out = out };
	json_begin_object(&json, NULL);
	json_begin_array(&json, "checks");
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		const struct finding *finding = &checkup->findings[check];
		json_begin_object(&json, NULL);
		json_text(&json, "name", finding->name);
		json_text(&json, "status", verdict_names[finding->verdict]);
		json_text(&json, "detail", finding->detail);
		json_text(&json, "fix", finding->fix[0] ? finding->fix : NULL);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
