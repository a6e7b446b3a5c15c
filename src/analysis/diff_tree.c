#include "analysis/diff_tree.h"

#include "base/map.h"

static uint32_t child_of(struct diff_tree *tree, struct map *children, uint32_t parent,
			 uint32_t function)
{
	uint32_t child = map_get(children, pair_key(parent, function));
	if (child != MAP_ABSENT)
		return child;
	child = (uint32_t)tree->nodes.count;
	map_put(children, pair_key(parent, function), child);
	VEC_PUSH(&tree->nodes, (struct diff_node){ .function = function, .parent = parent });
	return child;
}

static void add_stacks(struct diff_tree *tree, const struct matching *matching,
		       const struct diff_table *table)
{
	AUTO(map_free) struct map children = { 0 };
	VEC_PUSH(&tree->nodes, (struct diff_node){ .function = NO_ID, .parent = NO_ID });
	FOR_EACH_SIDE(side) {
		VEC_FOR_EACH(entry, &table->source[side]->entries) {
			uint32_t node = 0;
			diff_amount_add(&tree->nodes.items[node].amounts[side], entry);
			for (uint32_t level = tree->has_stacks ? entry->depth : 1; level--;) {
				node = child_of(tree, &children, node,
						matching->function_of[side][entry->frames[level]]);
				diff_amount_add(&tree->nodes.items[node].amounts[side], entry);
			}
		}
	}
}

static void judge(struct diff_tree *tree, const struct diff *diff, const struct diff_table *table)
{
	struct diff_node *nodes = tree->nodes.items;
	size_t tests = (tree->nodes.count - 1) * diff->tables.count;
	/* Below a caller that one side cannot name, that side's samples are on another branch. */
	AUTO_FREE bool *may_be_hidden = xcalloc(tree->nodes.count, sizeof(*may_be_hidden));
	nodes[0].verdict = table->verdict;
	for (size_t i = 1; i < tree->nodes.count; i++) {
		may_be_hidden[i] = may_be_hidden[nodes[i].parent] ||
				   diff->matching.functions.items[nodes[i].function].may_be_hidden;
		nodes[i].verdict = diff_judge(table->noise, nodes[i].amounts, tests, false);
		if (may_be_hidden[i])
			nodes[i].verdict = MIN(nodes[i].verdict, VERDICT_UNSURE);
	}
}

struct rank {
	uint64_t period;
	uint32_t node;
};

/* A parent is never smaller than its child, and was added earlier. */
static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left;
	const struct rank *b = right;
	return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a->node, b->node);
}

static void sort_nodes(struct diff_tree *tree)
{
	size_t count = tree->nodes.count;
	struct diff_node *nodes = tree->nodes.items;
	AUTO_FREE struct rank *ranks = xcalloc(count, sizeof(*ranks));
	for (uint32_t i = 0; i < count; i++) {
		const struct diff_amount *amounts = nodes[i].amounts;
		uint64_t period = MAX(amounts[SIDE_BEFORE].period, amounts[SIDE_AFTER].period);
		/* The periods of a damaged recording can wrap around. */
		ranks[i] =
			(struct rank){ i ? MIN(period, ranks[nodes[i].parent].period) : period, i };
	}
	qsort(ranks, count, sizeof(*ranks), compare_ranks);

	AUTO_FREE uint32_t *place_of = xcalloc(count, sizeof(*place_of));
	struct diff_tree sorted = { .has_stacks = tree->has_stacks };
	VEC_RESERVE(&sorted.nodes, count);
	for (uint32_t i = 0; i < count; i++) {
		struct diff_node node = nodes[ranks[i].node];
		place_of[ranks[i].node] = i;
		if (node.parent != NO_ID)
			node.parent = place_of[node.parent];
		VEC_PUSH(&sorted.nodes, node);
	}
	diff_tree_free(tree);
	*tree = sorted;
}

void diff_tree_build(struct diff_tree *out, const struct diff *diff, const struct diff_table *table)
{
	*out = (struct diff_tree){ .has_stacks = table->source[SIDE_BEFORE]->has_stacks &&
						 table->source[SIDE_AFTER]->has_stacks };
	add_stacks(out, &diff->matching, table);
	judge(out, diff, table);
	sort_nodes(out);
}

void diff_tree_free(struct diff_tree *tree)
{
	VEC_FREE(&tree->nodes);
}
