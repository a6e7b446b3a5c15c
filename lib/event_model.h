/* The names that a CPU's model supplies: portable ones, and the vendor's own. */
#pragma once

#include "lib/events.h"
#include "lib/model.h"

struct takt_portable_name {
	const char *name, *description;
};

/* Ends with a row of zeros. A model may have further portable names. */
extern const struct takt_portable_name takt_portable_names[];

/* The proper spelling of a portable name, or NULL if `typed` is none. */
const char *takt_portable_spelling(const char *typed);
/* NULL if `model` is, or does not mention the name. */
const struct takt_portable_event *takt_model_portable(const struct takt_model *model,
						      const char *name);
/* Makes `event` the portable event `name` of `model`, which is NULL for an unknown CPU. */
void takt_event_set_portable(struct takt_event *event, const struct takt_model *model,
			     const char *name);

/*
 * Encodes a name that the core PMU `pmu` does not publish, or a portable or vendor name on a
 * machine that has no such PMU, where `pmu` is NULL. False if it is neither, or is left to the
 * kernel's generic event.
 */
bool takt_event_set_from_model(const struct takt_events *events, const struct takt_pmu *pmu,
			       const char *name, struct takt_event *event);
