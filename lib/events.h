/* perf's event syntax: names, modifiers, comma lists and {groups}. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

enum {
	TAKT_EVENT_NAME_SIZE = 256,
	TAKT_MAX_EVENTS = 4096
};

struct takt_event {
	struct perf_event_attr attr;	 /* what to count; how to sample it is left to the caller */
	char name[TAKT_EVENT_NAME_SIZE]; /* as typed, with modifiers and without wildcards */
	size_t leader;			 /* the index of its group's leader, or its own */
	bool names_privilege;		 /* u, k or h was given */
	bool names_guest;		 /* G or H was given */
	bool most_precise;		 /* P: lower `precise_ip` until the kernel accepts it */
};

/* All zeros is empty. */
struct takt_events {
	struct takt_event *items;
	size_t count;
	char error[512]; /* why the last call failed; further lines say what to do */
};

/*
 * Appends the events in `text`. Returns 0, or -errno with `error` set and the list as it was:
 * -EINVAL for wrong syntax and -ENOENT for an unknown name.
 */
int takt_events_parse(struct takt_events *events, const char *text);
void takt_events_free(struct takt_events *events);
