/* The descriptors behind a list of counted events: one for each event, place and kind of core. */
#pragma once

#include "capture/counting.h"
#include "capture/open.h"

/* As read() gives it. */
struct reading {
	uint64_t raw, enabled_ns, running_ns;
};

enum {
	NO_RESIDENCE = -1
};

struct counter {
	int fd;
	uint32_t event;
	uint32_t place; /* the index of its task or CPU in the target */
	int residence;	/* on a hybrid CPU: shared with the stays on its kind of core */
	bool leads;
	struct reading now, before;
};

struct counter_set {
	struct takt_events events;
	enum count_state *states; /* for each event; COUNT_VALID once it has been opened */
	VEC(struct counter) counters;
	/* A task's time on each CPU: it tells multiplexing from a stay on another kind of core. */
	VEC(struct counter) stays;
	size_t residence_count;
	bool may_lack_tasks;
};

/* Call counter_set_close() even if this fails. */
MUST_CHECK struct error *counter_set_open(struct counter_set *set, const struct takt_events *events,
					  struct target *target, struct warnings *warnings);
void counter_set_enable(const struct counter_set *set);
void counter_set_disable(const struct counter_set *set);
/* Fetches every `now` from the kernel. */
void counter_set_read(struct counter_set *set);
/*
 * Adds up what was read, since the start or since the last step. `out` has `places` entries for
 * each event: 1, or one for each place.
 */
void counter_set_sum(struct counter_set *set, bool is_step, size_t places, struct count *out);
void counter_set_close(struct counter_set *set);
