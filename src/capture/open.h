/* Opening one event, with the concessions that this kernel, CPU and user call for. */
#pragma once

#include <sys/types.h>

#include "base/warnings.h"
#include "lib/events.h"
#include "lib/pmu.h"

struct opener {
	struct warnings *warnings;
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	size_t core_count;
};

/* `sysfs` is as in lib/pmu.h. */
void opener_init(struct opener *opener, const char *sysfs, struct warnings *warnings);

/* `attr`, addressed to the PMU of that CPU's kind of core. */
struct perf_event_attr opener_attr_for_cpu(const struct opener *opener, struct perf_event_attr attr,
					   int cpu);

struct event_place {
	pid_t tid;    /* or -1 for all */
	int cpu;      /* or -1 for any */
	int group_fd; /* or -1 */
};

/*
 * Returns a descriptor, or -errno for explain_open_failure(). Drops from `event` what an older
 * kernel does not know and precision that the CPU lacks. On an event's `first` opening it may also
 * leave the kernel out, with a warning.
 */
int opener_open(struct opener *opener, struct takt_event *event, struct event_place place,
		bool first);
