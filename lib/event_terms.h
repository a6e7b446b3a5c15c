/* What stands between the slashes of an event, and how a PMU encodes it. */
#pragma once

#include "lib/events.h"

#define TAKT_SPACES " \t\r\n"

enum {
	TAKT_MAX_TERMS = 32
};

struct takt_terms {
	struct takt_term {
		const char *name, *value; /* `value` is NULL for a bare term */
	} items[TAKT_MAX_TERMS];
	size_t count;
	char text[2 * TAKT_EVENT_NAME_SIZE]; /* what the items point into */
};

/* Sets `events->error`, and returns -code. The functions below fail in this way. */
__attribute__((format(printf, 3, 4))) int takt_events_fail(struct takt_events *events, int code,
							   const char *format, ...);

int takt_events_add(struct takt_events *events, struct perf_event_attr attr, const char *name);

/* Reads `a=1, b, name='x,y'` up to a slash or the end, and leaves `*text` there. */
int takt_terms_split(struct takt_events *events, const char **text, struct takt_terms *terms);

/*
 * Sets `event` from the terms. Without a PMU, only those that every event has are valid. Gives
 * -ENOENT for a name that the PMU does not know.
 */
int takt_terms_apply(struct takt_events *events, const struct takt_pmu *pmu,
		     const struct takt_terms *terms, struct takt_event *event);

/* Decimal, or hexadecimal after 0x. */
bool takt_parse_u64(const char *text, uint64_t *value);
