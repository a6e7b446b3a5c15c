/* Errors and warnings for what the kernel refused a recording. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"
#include "lib/refusal.h"

/* `code` is the errno of perf_event_open() for `tid`, which is -1 for a whole CPU. */
NEVER_NULL struct error *explain_open_failure(const struct takt_event *event, pid_t tid, int code);
/* `code` is the errno of mapping a ring buffer of `bytes` for each CPU. */
NEVER_NULL struct error *explain_map_failure(size_t bytes, int code);
/* For events that had to leave the kernel out. */
void warn_of_user_space_only(struct warnings *warnings);
