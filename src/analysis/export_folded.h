/* One event's stacks as the lines that flame-graph tools read. */
#pragma once

#include "analysis/export.h"

struct folded_stack {
	const uint32_t *words; /* indexes into `words`: the thread, then the outermost frame */
	uint32_t length;
	uint64_t samples, period;
};

/* A name, and the semicolon or space that follows it. */
struct folded_word {
	const char *text;
	uint32_t size, number;
};

struct folded {
	VEC(struct folded_stack) stacks; /* distinct, in the byte order of their text */
	VEC(struct folded_word) words;
	struct intern_table texts;
	struct arena storage;
};

/* The profile needs `by_comm` and `with_stacks`. */
void folded_build(struct folded *out, const struct profile *profile,
		  const struct event_profile *source);
void folded_free(struct folded *folded);
