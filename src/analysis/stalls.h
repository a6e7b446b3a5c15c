/* Turns counts into a tree of the reasons why a core made no progress. */
#pragma once

#include "base/error.h"
#include "events/packing.h"

struct stall_count {
	const struct takt_model_event *event;
	size_t group; /* counts of one group were taken over the same time */
	double value; /* scaled for multiplexing */
};

struct stall_row {
	const struct takt_stall_node *node;
	unsigned depth;
	double share;	   /* from 0 to 1, or NaN */
	event_set missing; /* the events that it needs and lacks */
};

/* The tree of one kind of core. The caller fills the first part, and leaves the rest zero. */
struct stall_tree {
	const struct takt_model *model;
	const char *pmu; /* on a hybrid CPU; otherwise NULL */
	bool smt;
	VEC(struct stall_count) counts; /* only of events that were counted */
	bool is_multiplexed;
	double coverage; /* the least share of the time that an event was counted for */

	VEC(struct stall_row) rows;    /* each is followed by its children */
	const struct stall_row *cause; /* the largest, or NULL if that cannot be told */
	bool is_inconsistent;	       /* a share was well outside 0 to 1 */
};

struct software_count {
	const char *name;
	uint64_t value;
	bool is_known, is_time;
};

struct stalls {
	VEC(struct stall_tree) trees;
	VEC(struct software_count) software; /* in their place, on a machine without a PMU */
	VEC(char *) notes;		     /* what the reader must know, in sentences */
};

/* Adds the events of each row to `packing`, the top level first. */
MUST_CHECK struct error *stalls_pack(struct packing *packing, bool smt);
/* Adds every event that the model's tree needs. */
MUST_CHECK struct error *stalls_needs(const struct takt_model *model, bool smt, event_set *out);
bool stalls_depend_on_smt(const struct takt_model *model);

void stalls_note(struct stalls *stalls, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fills in the trees, and notes what weakens them. */
MUST_CHECK struct error *stalls_evaluate(struct stalls *stalls);
void stalls_free(struct stalls *stalls);
