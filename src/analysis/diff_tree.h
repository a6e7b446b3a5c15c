/* The call stacks of two recordings, merged into one tree of matched functions. */
#pragma once

#include "analysis/diff.h"

struct diff_node {
	struct diff_amount amounts[SIDES]; /* with its callees */
	uint32_t function; /* index into the matching's `functions`; NO_ID for the root */
	uint32_t parent;   /* NO_ID for the root */
	enum diff_verdict verdict;
};

/* All zeros is empty. */
struct diff_tree {
	/* The root, then the largest first. Parents come first, so any first part is a tree too. */
	VEC(struct diff_node) nodes;
	size_t nodes_left_out;
	bool has_stacks; /* unless both sides have them, every function is a child of the root */
};

/* The diff's profiles must be `with_stacks`. */
void diff_tree_build(struct diff_tree *out, const struct diff *diff, const struct diff_table *table,
		     size_t most_nodes);
void diff_tree_free(struct diff_tree *tree);
