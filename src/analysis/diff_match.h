/* Which frames of two recordings are the same function, though the builds may differ. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"

enum diff_side {
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDES
};

#define FOR_EACH_SIDE(side) for (int side = 0; side < SIDES; side++)

/*
 * A function with its clones and split parts. Code without a name makes one for each function if
 * both sides ran the same build, and otherwise one for each binary.
 */
struct matched_function {
	const char *symbol;    /* without clone suffixes; NULL if it has no name */
	frame_id frame[SIDES]; /* one that stands for it; NO_ID if that side never saw it */
	bool has_address;      /* it has no name, but is one function at its frames' address */
	bool may_be_hidden;    /* one side lacks names, so its samples there may be elsewhere */
};

struct matching {
	const struct frame_table *frames[SIDES];
	uint32_t *function_of[SIDES]; /* for each frame, an index into `functions` */
	VEC(struct matched_function) functions;
	struct intern_table names;
};

/* Takes every frame, callers too. Build both profiles first, since that fills the tables. */
void matching_build(struct matching *out, const struct frame_table *before,
		    const struct frame_table *after);
/* Also takes a matching that is all zeros. */
void matching_free(struct matching *matching);

/* Adds the functions that a user means by `name`, which may be a clone's or have namesakes. */
void matching_find(const struct matching *matching, const char *name, id_list *out);
/* Adds the frames that make up a function on one side, in order of address. */
void matching_frames(const struct matching *matching, uint32_t function, enum diff_side side,
		     frame_list *out);

/* The frame that stands for it on `side`, or on the other side if it has none there. */
const struct frame *matching_frame(const struct matching *matching, uint32_t function,
				   enum diff_side side);
/* What text shows: the symbol, or as frame_add_label() does. Not yet printable. */
void matching_add_label(struct buffer *out, const struct matching *matching, uint32_t function);
