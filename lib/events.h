/* perf's event syntax: names, PMUs and their terms, modifiers, comma lists and {groups}. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "lib/pmu.h"

#define TAKT_NO_PMU \
	"this machine has no hardware counters (no PMU), as is common in virtual machines"
/* A format that takes the event's name. */
#define TAKT_NEEDS_PMU \
	"cannot count %s: " TAKT_NO_PMU "\nSoftware events, such as cpu-clock, work everywhere."

#define TAKT_MODIFIERS "ukhIGHpPDeSWb"

enum {
	TAKT_EVENT_NAME_SIZE = 256,
	TAKT_MAX_EVENTS = 4096,
	TAKT_TYPE_UNSUPPORTED = INT32_MAX /* of no PMU, so that the kernel answers ENOENT */
};

enum takt_stacks {
	TAKT_STACKS_DEFAULT,
	TAKT_STACKS_FP,
	TAKT_STACKS_NONE,
	TAKT_STACKS_DWARF, /* `attr.sample_stack_user` holds any stack-size= */
};

/* Plain data. `attr.sample_period` is 0 unless a term gave a period or a frequency. */
struct takt_event {
	struct perf_event_attr attr;	 /* what to count; how to sample it is left to the caller */
	char name[TAKT_EVENT_NAME_SIZE]; /* as typed, with modifiers and without wildcards */
	size_t leader;			 /* the index of its group's leader, or its own */
	bool names_privilege;		 /* u, k or h was given */
	bool names_guest;		 /* G or H was given */
	bool most_precise;		 /* P: lower `precise_ip` until the kernel accepts it */
	bool is_weak;			 /* W: it may leave a group that does not fit */
	bool samples_group;		 /* S: the leader's samples carry the group's counts */
	bool has_modifiers;		 /* `name` ends in some */
	bool has_own_name;		 /* name= was given */
	bool names_inherit;		 /* `attr.inherit` was given */
	enum takt_stacks stacks;

	char pmu[TAKT_PMU_NAME_SIZE]; /* empty for an event that is tied to none */
	bool on_core_pmu;
	bool has_cpumask;  /* to be opened only on the CPUs of `pmu`, and for no task */
	bool continues;	   /* what was typed for the event before also matched this further PMU */
	unsigned typed_at; /* where in the parsed text; all that one name matched share it */
	unsigned typed_length;
	double scale; /* a count times this is in `unit` */
	char unit[32];
	char tracepoint[TAKT_EVENT_NAME_SIZE]; /* SYSTEM/NAME, whatever `name` is */
	char unsupported[384]; /* if `attr.type` is TAKT_TYPE_UNSUPPORTED: why, and what to do */
};

/* Sets the type and the config words, if `name` is an event of this machine's cores. */
typedef bool takt_vendor_finder(const char *name, struct perf_event_attr *attr);

/* All zeros is empty. */
struct takt_events {
	struct takt_event *items;
	size_t count;
	const char *sysfs;		       /* as in pmu.h */
	takt_vendor_finder *find_vendor_event; /* asked about names that are otherwise unknown */
	char error[512]; /* why the last call failed; further lines say what to do */
};

/*
 * Appends the events in `text`. Returns 0, or -errno with `error` set and the list as it was:
 * -EINVAL for wrong syntax and -ENOENT for an unknown name. A portable or vendor name that this
 * machine cannot count is no error until it is opened.
 */
int takt_events_parse(struct takt_events *events, const char *text);
void takt_events_free(struct takt_events *events);

/* Shows modifiers in the event's name, unless the user chose that name. */
void takt_event_show_modifiers(struct takt_event *event, const char *letters);
