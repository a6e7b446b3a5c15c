/* The events that every kernel names alike: software, generic hardware, cache and raw. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct takt_named_event {
	const char *name, *alias; /* `alias` may be NULL */
	unsigned type, config;
};

/* The software and generic hardware events. Ends with a row of zeros. */
extern const struct takt_named_event takt_named_events[];

/* Sets `type` and `config`. Letter case is ignored. */
bool takt_event_lookup(const char *name, struct perf_event_attr *attr);

/* The known name that `name` is most likely a slip for, or NULL. */
const char *takt_event_nearest(const char *name);
