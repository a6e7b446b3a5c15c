/* The sums of the samples that have the same task and stack. Not thread-safe. */
#pragma once

#include "base/hash_index.h"
#include "profile/frames.h"
#include "profile/stacks.h"

struct profile_entry {
	frame_id leaf;	  /* the innermost frame: `self`, or one that is inlined into it */
	stack_id callers; /* the other frames, in the profile's `stacks` */
	frame_id self;	  /* the sampled function: never inlined, and on the sampled line */
	uint32_t task;	  /* index into the profile's `tasks` */
	uint64_t offset;  /* of the sampled address in its binary; 0 unless `by_offset` */

	uint64_t samples, period;
	double period_squares; /* the sum over its samples, which tells their noise */
};

typedef VEC(struct profile_entry) entry_list;

enum {
	ENTRY_BATCH = 16
};

/* All zeros is empty. */
struct entry_table {
	entry_list entries;
	struct hash_index index;
	/* They are added together, so that their waits for memory overlap. */
	struct profile_entry waiting[ENTRY_BATCH];
	unsigned waiting_count;
};

/* Needed before `entries` is read. */
void entry_table_flush(struct entry_table *table);

/* Room for an entry, which is then added, or whose sums are added to those of its like. */
static inline struct profile_entry *entry_table_next(struct entry_table *table)
{
	if (table->waiting_count == ENTRY_BATCH)
		entry_table_flush(table);
	return &table->waiting[table->waiting_count++];
}

void entry_table_free(struct entry_table *table);
