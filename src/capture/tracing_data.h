/* The formats of a recording's tracepoints, in the layout that perf and trace-cmd share. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "lib/events.h"

/* Adds nothing if `events` has no tracepoint. */
MUST_CHECK struct error *tracing_data_collect(const struct takt_events *events, struct buffer *out);
