#include "render/script_fields.h"

#include <strings.h>

#include "base/parse.h"

enum {
	START_FIELDS = SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME | SCRIPT_EVENT,
	CODE_FIELDS = SCRIPT_IP | SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO,
	MEMORY_FIELDS = SCRIPT_ADDR | SCRIPT_DATA_SRC | SCRIPT_WEIGHT | SCRIPT_PHYS_ADDR,
};

static const struct field_info {
	const char *name;
	enum script_field field;
	uint64_t needs;		 /* any of these bits of `sample_type`; 0 for none */
	const char *record_flag; /* that makes perf record it */
} known_fields[] = {
	{ "comm", SCRIPT_COMM },
	{ "pid", SCRIPT_PID, PERF_SAMPLE_TID },
	{ "tid", SCRIPT_TID, PERF_SAMPLE_TID },
	{ "cpu", SCRIPT_CPU, PERF_SAMPLE_CPU, "--sample-cpu" },
	{ "misc", SCRIPT_MISC },
	{ "time", SCRIPT_TIME, PERF_SAMPLE_TIME, "-T" },
	{ "period", SCRIPT_PERIOD },
	{ "event", SCRIPT_EVENT },
	{ "trace", SCRIPT_TRACE },
	{ "addr", SCRIPT_ADDR, PERF_SAMPLE_ADDR, "-d" },
	{ "data_src", SCRIPT_DATA_SRC, PERF_SAMPLE_DATA_SRC, "-d" },
	{ "weight", SCRIPT_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	{ "ip", SCRIPT_IP, PERF_SAMPLE_IP },
	{ "sym", SCRIPT_SYM, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR },
	{ "symoff", SCRIPT_SYMOFF, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR },
	{ "dso", SCRIPT_DSO, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR },
	{ "dsoff", SCRIPT_DSOFF, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR },
	{ "srcline", SCRIPT_SRCLINE, PERF_SAMPLE_IP },
	{ "uregs", SCRIPT_UREGS, PERF_SAMPLE_REGS_USER, "--user-regs" },
	{ "brstack", SCRIPT_BRSTACK, PERF_SAMPLE_BRANCH_STACK, "-b" },
	{ "phys_addr", SCRIPT_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	{ 0 },
};

static const char *const type_names[SCRIPT_EVENT_TYPES] = {
	[PERF_TYPE_HARDWARE] = "hw",	  [PERF_TYPE_SOFTWARE] = "sw",
	[PERF_TYPE_TRACEPOINT] = "trace", [PERF_TYPE_RAW] = "raw",
	[PERF_TYPE_BREAKPOINT] = "break",
};

static struct error *find_field(const char *name, uint32_t *out)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	for (const struct field_info *info = known_fields; info->name; info++) {
		if (strcasecmp(info->name, name) == 0) {
			*out = info->field;
			return NULL;
		}
		buffer_format(&names, "%s%s", names.size ? ", " : "", info->name);
	}
	return error_usage("takt does not print the field '%s'\nThe fields are: %s", name,
			   buffer_string(&names));
}

static struct error *apply_list(struct field_choice *choice, const name_list *names)
{
	bool is_change = names->count && strchr("+-", names->items[0][0]);
	if (!is_change)
		*choice = (struct field_choice){ .replaces_defaults = true };
	VEC_FOR_EACH(name, names) {
		if (is_change != (strchr("+-", **name) != NULL))
			return error_usage(
				"give either a whole list of fields, or + or - before each");
		uint32_t field = 0;
		TRY(find_field(*name + is_change, &field));
		choice->added = **name == '-' ? choice->added & ~field : choice->added | field;
		choice->removed =
			**name == '-' ? choice->removed | field : choice->removed & ~field;
	}
	return NULL;
}

struct error *script_fields_parse(struct script_fields *fields, const char *text)
{
	const char *colon = strchr(text, ':');
	AUTO_FREE char *wanted = colon ? xstrndup(text, colon - text) : NULL;
	AUTO(name_list_free) name_list names = { 0 };
	parse_name_list(colon ? colon + 1 : text, &names);
	if (!colon && !names.count)
		return error_usage("the list of fields is empty");
	bool applied = false;
	for (size_t type = 0; type < SCRIPT_EVENT_TYPES; type++) {
		if (wanted && (!type_names[type] || strcasecmp(wanted, type_names[type]) != 0))
			continue;
		TRY(apply_list(&fields->by_type[type], &names));
		applied = true;
	}
	if (applied)
		return NULL;
	return error_usage("'%s' is not a type of event\nThe types are: hw, sw, trace, raw, break",
			   wanted);
}

static const struct field_choice *choice_for(const struct script_fields *fields,
					     const struct event *event)
{
	return &fields->by_type[MIN(event->attr.type, PERF_TYPE_MAX)];
}

static uint32_t fields_recorded(const struct event *event)
{
	uint32_t recorded = 0;
	for (const struct field_info *info = known_fields; info->name; info++)
		if (!info->needs || event->attr.sample_type & info->needs)
			recorded |= info->field;
	return recorded;
}

struct error *script_fields_check(const struct script_fields *fields,
				  const struct recording *recording)
{
	uint32_t asked = 0;
	uint32_t served = 0;
	VEC_FOR_EACH(event, &recording->events) {
		uint32_t added = event_is_dummy(event) ? 0 : choice_for(fields, event)->added;
		asked |= added;
		served |= added & fields_recorded(event);
	}
	for (const struct field_info *info = known_fields; info->name; info++) {
		if (!(asked & ~served & info->field))
			continue;
		struct error *error = error_new("the samples in %s do not have the field '%s'",
						recording->name, info->name);
		if (!info->record_flag)
			return error_hint(error, "Leave it out of -F.");
		return error_hint(error, "Leave it out of -F, or record with: perf record %s",
				  info->record_flag);
	}
	return NULL;
}

static uint32_t default_fields(const struct event *event, bool with_stack)
{
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return START_FIELDS | SCRIPT_TRACE | (with_stack ? CODE_FIELDS : 0);
	return START_FIELDS | SCRIPT_PERIOD | CODE_FIELDS |
	       (event->attr.type == PERF_TYPE_RAW ? MEMORY_FIELDS : 0);
}

uint32_t script_fields_of(const struct script_fields *fields, const struct event *event,
			  bool with_stack)
{
	const struct field_choice *choice = choice_for(fields, event);
	uint32_t chosen = choice->replaces_defaults ? 0 : default_fields(event, with_stack);
	chosen = (chosen | choice->added) & ~choice->removed & fields_recorded(event);
	return chosen & SCRIPT_DSOFF ? chosen | SCRIPT_DSO : chosen;
}
