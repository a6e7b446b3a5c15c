/*
 * The call chains through a report's rows, merged into a tree for one row at a time.
 * Index the rows of interest in one pass over the stacks, then build each tree when it is wanted.
 */
#pragma once

#include "analysis/report.h"

enum call_direction {
	/* From the row's innermost appearance up to the outermost caller: perf's "callee" order. */
	CALLS_UP,
	/* From the row's outermost appearance down to the sampled function. */
	CALLS_DOWN,
	/* perf's "caller" order: as CALLS_DOWN, but with the whole chain of its own samples. */
	CALLS_DOWN_WITH_CALLERS,
};

struct call_options {
	enum call_direction direction;
	double min_percent;    /* smaller branches are left out */
	bool among_siblings;   /* that is a share of `siblings_period`, not of the whole event */
	uint32_t max_branches; /* of one node; 0 for all */
	bool starts_at_row;    /* CALLS_UP leaves out what is inlined into the row */
};

/* Does not change once built, so threads may share it. */
struct call_index {
	const struct report_table *table;
	struct call_options options;
	size_t first_row, row_count; /* less the rows too small for any branch */
	struct call_starts *starts;  /* for each of those rows */
	VEC(struct indexed_stack) stacks;
	frame_list frames; /* of those stacks */
};

/* The table's profile must have its stacks. */
void call_index_build(struct call_index *out, const struct report_table *table, size_t first_row,
		      size_t row_count, const struct call_options *options);
/* Indexes the whole stacks of the samples in `dso`, or of all if that is NULL, as row 0. */
void call_index_build_whole(struct call_index *out, const struct report_table *table,
			    const char *dso, const struct call_options *options);
/* Also takes an index that is all zeros. */
void call_index_free(struct call_index *index);

#define NO_CALL_NODE UINT32_MAX

struct call_node {
	uint64_t samples, period;	  /* of the chains that pass through it */
	uint64_t end_samples, end_period; /* of those that end here */
	uint64_t siblings_period;	  /* its own and its siblings', shown or not */
	frame_id frame;
	uint32_t parent;	/* NO_CALL_NODE for a root */
	uint32_t depth;		/* 0 for a root */
	bool is_first, is_last; /* among the siblings in the tree */
};

/* All zeros is empty. Building one tree after another in it reuses its memory. */
struct call_tree {
	VEC(struct call_node) nodes; /* each before its children; siblings by falling period */
	VEC(uint32_t) chain_ends;    /* nodes, filled by call_tree_list_chains() */
	struct call_scratch *scratch;
};

/* `row` counts from the table's start. A row outside the index gets an empty tree. */
void call_tree_build(struct call_tree *tree, const struct call_index *index, size_t row);
/* Lists the whole chains that reach the index's threshold, largest first. `limit` 0 is all. */
void call_tree_list_chains(struct call_tree *tree, const struct call_index *index, size_t limit);
void call_tree_free(struct call_tree *tree);
