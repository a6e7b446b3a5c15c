/* Why the kernel refused an event, and the command that lifts the refusal. */
#pragma once

#include <sys/types.h>

#include "lib/event_traits.h"

#define TAKT_CONTAINER_HINT "In a container, start it with: --cap-add PERFMON --cap-add SYS_PTRACE"

/* Further lines of the text say what to do. */
struct takt_refusal {
	char text[512];
};

/* `code` is the errno of perf_event_open() for `tid`: 0 for the caller, and -1 for a whole CPU. */
struct takt_refusal takt_explain_refusal(const struct takt_event *event, pid_t tid, int code);

/* Whether that errno says that the machine lacks the event, or this form of it. */
bool takt_refusal_is_lack(int code);

/* /proc/sys/kernel/NAME, or `fallback` if it cannot be read. */
long takt_kernel_setting(const char *name, long fallback);
