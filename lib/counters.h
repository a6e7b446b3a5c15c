/* The counters' calls for the rest of takt, which has its events already encoded. */
#pragma once

#include <takt.h>

#include "lib/events.h"

/* As takt_counters_open(). It copies `events`, and gives a value for each. */
int takt_counters_open_encoded(struct takt_counters **out, const struct takt_event *events,
			       size_t count, const struct takt_counters_opts *opts);
