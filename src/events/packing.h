/* Packs a model's events into groups that its counters can count at once. */
#pragma once

#include "base/buffer.h"
#include "lib/model.h"

typedef VEC(const struct takt_model_event *) event_set;

bool event_set_has(const event_set *set, const struct takt_model_event *event);
/* Does nothing if it is there already. */
void event_set_add(event_set *set, const struct takt_model_event *event);

/* Set `model` and `has_watchdog`, and leave the rest zero. */
struct packing {
	const struct takt_model *model;
	bool has_watchdog;     /* the NMI watchdog is counting cycles */
	VEC(event_set) groups; /* each begins with its leader */
};

/*
 * Puts all of `wanted` into one group, even if that repeats an event of another. If no group can
 * hold them all, each is counted in some group.
 */
void packing_add(struct packing *packing, const event_set *wanted);

/*
 * Appends the groups in perf's syntax, as raw codes that bear the vendor's names. `pmu` names the
 * kind of core on a hybrid CPU, and is otherwise NULL.
 */
void packing_write(const struct packing *packing, const char *pmu, struct buffer *out);
void packing_free(struct packing *packing);
