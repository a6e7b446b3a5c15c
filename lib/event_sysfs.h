/* Finds the PMUs that a typed name stands for. */
#pragma once

#include "lib/event_terms.h"

/*
 * Adds an event for each. `name` is a PMU or one of its events, and `tail` is empty or `terms` as
 * typed, with the slashes. May add to `terms`.
 */
int takt_events_add_from_sysfs(struct takt_events *events, const char *name,
			       struct takt_terms *terms, const char *tail);
