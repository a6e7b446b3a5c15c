/* Which thread had which name and which mappings, when. Immutable, so threads may share it. */
#pragma once

#include "perfdata/recording.h"
#include "timeline/spaces.h"

/* A thread's state, which holds for the moments in [from, until). */
struct task_state {
	uint64_t from, until;
	const char *comm; /* NULL if never named; equal names have equal pointers */
	epoch_id user, kernel;
	epoch_id before_exec; /* where the call to execve() came from, until it returns */
};

struct timeline;

/* Adds what was mapped to `binaries`. Both arguments must outlive the timeline. */
struct timeline *timeline_new(const struct recording *recording, struct binary_set *binaries);
void timeline_free(struct timeline *timeline);

void timeline_find_task(const struct timeline *timeline, uint32_t pid, uint32_t tid,
			uint64_t moment, struct task_state *out);

/* Returns the mapping that held `address` in this epoch, or NULL. Valid as long as the timeline. */
const struct mapping *timeline_find_mapping(const struct timeline *timeline, epoch_id epoch,
					    uint64_t address);

/* The moment for binary_find_function_at(): generated code keeps its names throughout an epoch. */
uint64_t timeline_naming_moment(const struct timeline *timeline, epoch_id epoch);

const struct spaces *timeline_spaces(const struct timeline *timeline);

/* The kernel itself, or NULL. Its symbols may reach beyond its mapping, as init code does. */
struct binary *timeline_kernel(const struct timeline *timeline);
