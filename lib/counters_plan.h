/* Which kernel events, in which groups, give the values of a set. All its threads open the same. */
#pragma once

#include <stdint.h>
#include <takt.h>

#include "lib/events.h"

struct counters_member {
	struct perf_event_attr attr;
	size_t event;  /* the value that it adds to; several may add to one */
	size_t leader; /* a member; those of a group are adjacent, and the first leads */
	bool is_core;
	bool is_hidden; /* needed by its group, and adds to nothing */
};

struct counters_plan {
	struct takt_event *events;
	size_t event_count;
	struct counters_member *members;
	size_t member_count;
	enum takt_counters_way way; /* the best that these events allow */
	bool is_multiplexed;
	bool is_hybrid;
	bool is_user_only;
};

/* The PMU type of each kind of core. With fewer than two, the kernel finds the PMU. */
struct counters_cpu {
	const uint32_t *kinds;
	size_t kind_count;
	bool has_slots;
};

/*
 * Sets `continues` on each event that adds to the value before it: one name in `text`, which the
 * events were parsed from, gives one value. Without `text`, each event gives its own.
 */
int takt_plan_join(struct counters_plan *plan, const char *text, size_t kind_count);

/* Sets `members` and `way`, and leaves one of `events` for each value, without the kernel. */
int takt_plan_arrange(struct counters_plan *plan, const struct counters_cpu *cpu);

/* Arranges `events` for this machine, in a form that its kernel accepts. Free it even on error. */
int takt_plan_make(struct counters_plan *plan, const struct takt_event *events, size_t count,
		   const char *text, bool is_multiplexed);
void takt_plan_free(struct counters_plan *plan);

/* Returns a descriptor for the calling thread, or -errno with a message. A leader is disabled. */
int takt_plan_open(const struct counters_plan *plan, size_t member, int leader_fd);
