/* Which thread had which name and which mappings, when. Immutable, so threads may share it. */
#pragma once

#include "binary/binary.h"
#include "perfdata/recording.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* address - bias is the offset into the binary */
	struct binary *binary;
};

/* One state of one address space. Each change makes a new epoch. In epoch 0 nothing is mapped. */
typedef uint32_t epoch_id;

/* A thread's state, which holds for the moments in [from, until). */
struct task_state {
	uint64_t from, until;
	const char *comm; /* NULL if never named; equal names have equal pointers */
	epoch_id user, kernel;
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
