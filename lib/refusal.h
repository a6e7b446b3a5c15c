/* Why the kernel refused an event, and the command that lifts the refusal. */
#pragma once

#include <sys/types.h>

#include "lib/events.h"

#define TAKT_CONTAINER_HINT "In a container, start it with: --cap-add PERFMON --cap-add SYS_PTRACE"

/* Further lines of the text say what to do. */
struct takt_refusal {
	char text[512];
};

/* `code` is the errno of perf_event_open() for `tid`: 0 for the caller, and -1 for a whole CPU. */
struct takt_refusal takt_explain_refusal(const struct takt_event *event, pid_t tid, int code);

/* /proc/sys/kernel/NAME, or `fallback` if it cannot be read. */
long takt_kernel_setting(const char *name, long fallback);

bool takt_event_needs_pmu(const struct perf_event_attr *attr);
/* Such an event would read 0 with the kernel left out. */
bool takt_event_only_in_kernel(const struct perf_event_attr *attr);
/* Whether it leaves the kernel out, although it happens nowhere else. */
bool takt_event_reads_zero(const struct takt_event *event);
