/*
 * A whole profile, by thread, slice of time and stack, in a size that a page can hold. What does
 * not fit is merged and never dropped, so sums stay right.
 */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"

enum code_kind {
	CODE_USER,
	CODE_KERNEL,
	CODE_JIT,
	CODE_INLINED,
	CODE_MARK, /* stands for frames that are not known, or were left out */
};

/* The first functions are no real ones. */
enum {
	OVERVIEW_RARE_CALLS,	 /* frames left out of a stack */
	OVERVIEW_RARE_FUNCTIONS, /* a sampled function that was left out */
	OVERVIEW_MARKS
};

struct overview_function {
	const char *name, *dso; /* `dso` may be NULL */
	enum code_kind kind;
};

struct overview_thread {
	const char *name;  /* NULL if it stands for threads of several names */
	uint32_t pid, tid; /* of one of its members */
	uint32_t members;
};

/* A stack. Node 0 is the empty one, and parents come before their children. */
struct overview_node {
	uint32_t parent, function;
};

struct overview_cell {
	uint16_t thread, slice;
	uint32_t node;
	uint64_t samples, period;
};

/* Over the whole profile, and exact even where stacks were merged. */
struct overview_sum {
	uint64_t self_samples, self_period, total_period;
};

struct overview_event {
	const struct event_profile *source;
	const char *name;
	VEC(struct overview_cell) cells; /* by thread, then by slice */
	struct overview_sum *sums;	 /* by function; only with `merged_samples` */
	uint64_t usual_period;		 /* that of most samples, if most have the same */
	uint64_t merged_samples;	 /* whose stack lost frames */
};

struct overview {
	const struct profile *profile;
	uint64_t duration_ns;
	struct time_slices slices;
	VEC(struct overview_function) functions;
	size_t functions_left_out;
	VEC(struct overview_thread) threads;
	size_t thread_ids; /* 0 if unknown; a renamed thread is in `threads` under each name */
	VEC(struct overview_node) nodes;
	VEC(struct overview_event) events; /* in the profile's order */
	struct intern_table names;
};

/* The profile needs stacks, slices, and its tasks by name, pid and tid. */
void overview_build(struct overview *out, const struct profile *profile,
		    const struct sample_filter *filter);
void overview_free(struct overview *overview);

/* Fills `threads`, and returns the thread of each of the profile's tasks. */
uint16_t *overview_group_threads(struct overview *overview);
