/* A report that follows its reader: one event, thread, binary or search at a time. */
#pragma once

#include "analysis/call_tree.h"

struct explorer {
	const struct profile *whole;
	struct profile of_thread; /* borrows all but its entries from `whole` */
	struct report report;
	size_t event;	    /* index into the report's tables */
	uint32_t tid;	    /* or NO_ID for all threads */
	const char *dso;    /* or NULL for all binaries */
	char *sought;	    /* or NULL */
	VEC(uint32_t) rows; /* those of the event's table that are in `dso` and match `sought` */
};

/* `profile` must be by thread, and outlive the explorer, which must not move. */
void explorer_open(struct explorer *out, const struct profile *profile,
		   const struct report_options *options);
void explorer_close(struct explorer *explorer);

static inline const struct report_table *explorer_table(const struct explorer *explorer)
{
	return &explorer->report.tables.items[explorer->event];
}

/* Goes round the events that have samples. Returns false if there is no other. */
bool explorer_step_event(struct explorer *explorer, bool backwards);
void explorer_set_order(struct explorer *explorer, bool by_self);
void explorer_set_thread(struct explorer *explorer, uint32_t tid);
void explorer_set_dso(struct explorer *explorer, const char *dso);
/* An empty text ends the search. */
void explorer_search(struct explorer *explorer, const char *text);

/* A report with a row for each thread. */
void explorer_list_threads(const struct explorer *explorer, struct report *out);
/* Leaves out the branches under `percent` of the row. `row` counts in the event's table. */
void explorer_build_calls(const struct explorer *explorer, size_t row,
			  enum call_direction direction, double percent, struct call_tree *out);

/* Whether the frame's label holds `text`, in any letter case. */
bool frame_matches(const struct frame *frame, const char *text);
