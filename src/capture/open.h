/* Opening one event, with the concessions that this kernel, CPU and user call for. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/warnings.h"
#include "lib/events.h"

struct opener {
	struct warnings *warnings;
	struct map pmu_of_cpu; /* on a CPU with several kinds of core: to the PMU's type */
};

/* `devices` is the folder that lists the PMUs. */
#define PMU_DEVICES "/sys/bus/event_source/devices"
void opener_init(struct opener *opener, const char *devices, struct warnings *warnings);
void opener_free(struct opener *opener);

bool event_needs_pmu(const struct perf_event_attr *attr);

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
