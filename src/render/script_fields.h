/* Which fields `script` prints for each event. */
#pragma once

#include "perfdata/recording.h"

enum script_field {
	SCRIPT_COMM = 1 << 0,
	SCRIPT_PID = 1 << 1,
	SCRIPT_TID = 1 << 2,
	SCRIPT_CPU = 1 << 3,
	SCRIPT_MISC = 1 << 4,
	SCRIPT_TIME = 1 << 5,
	SCRIPT_PERIOD = 1 << 6,
	SCRIPT_EVENT = 1 << 7,
	SCRIPT_TRACE = 1 << 8,
	SCRIPT_ADDR = 1 << 9,
	SCRIPT_DATA_SRC = 1 << 10,
	SCRIPT_WEIGHT = 1 << 11,
	SCRIPT_IP = 1 << 12,
	SCRIPT_SYM = 1 << 13,
	SCRIPT_SYMOFF = 1 << 14,
	SCRIPT_DSO = 1 << 15,
	SCRIPT_DSOFF = 1 << 16,
	SCRIPT_UREGS = 1 << 17,
	SCRIPT_BRSTACK = 1 << 18,
	SCRIPT_PHYS_ADDR = 1 << 19,
	SCRIPT_SRCLINE = 1 << 20,
};

enum {
	/* The kernel's fixed event types, and one for all others. */
	SCRIPT_EVENT_TYPES = PERF_TYPE_MAX + 1
};

/* What the -F flags said. All zeros gives the defaults. */
struct script_fields {
	struct field_choice {
		uint32_t added, removed;
		bool replaces_defaults;
	} by_type[SCRIPT_EVENT_TYPES];
};

/* Applies one value of -F: "comm,tid", "+pid,-period" or "trace:time,trace". */
MUST_CHECK struct error *script_fields_parse(struct script_fields *fields, const char *text);

/* Fails if a field was asked for that none of the events it applies to has. */
MUST_CHECK struct error *script_fields_check(const struct script_fields *fields,
					     const struct recording *recording);

/* A set of `enum script_field`. `with_stack` tells that the event's call chains will be shown. */
uint32_t script_fields_of(const struct script_fields *fields, const struct event *event,
			  bool with_stack);
