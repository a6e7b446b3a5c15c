/* The events that every kernel names alike: software, generic hardware, cache and raw. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct takt_named_event {
	const char *name, *alias; /* `alias` may be NULL */
	unsigned type, config;
	const char *description;
};

/* The software and generic hardware events. Ends with a row of zeros. */
extern const struct takt_named_event takt_named_events[];

/* Sets `type` and `config`. Letter case is ignored. */
bool takt_event_lookup(const char *name, struct perf_event_attr *attr);

/* Finds the known name that `typed` is most likely a slip for. */
struct takt_guess {
	const char *typed;
	size_t slips;
	char hint[96]; /* empty, or a further line for an error */
};

struct takt_guess takt_guess_start(const char *typed);
void takt_guess_consider(struct takt_guess *guess, const char *known);
/* Considers the software, generic hardware and cache events. */
void takt_guess_generic(struct takt_guess *guess);
