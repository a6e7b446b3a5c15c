#include "analysis/diff_tree.h"

#include "base/radix_sort.h"
#include "base/rank.h"

/* The stacks of both sides, as matched functions. Most of them are too small to be kept. */
struct merged {
	struct stack_table stacks;
	stack_id *of_entry[SIDES];
	uint64_t *sizes; /* by stack: the larger of its two periods, with its callees' */
};

static void merged_free(struct merged *merged)
{
	stack_table_free(&merged->stacks);
	FOR_EACH_SIDE(side)
		free(merged->of_entry[side]);
	free(merged->sizes);
}

static void add_side(struct merged *merged, const struct diff *diff, const struct diff_table *table,
		     int side, bool has_stacks)
{
	const entry_list *entries = &table->source[side]->entries;
	const uint32_t *functions = diff->matching.function_of[side];
	AUTO(stack_copier_free)
	struct stack_copier copier =
		stack_copier_start(&merged->stacks, &diff->profile[side]->stacks, functions);
	merged->of_entry[side] = xrealloc(NULL, entries->count, sizeof(stack_id));
	for (size_t i = 0; i < entries->count; i++) {
		const struct profile_entry *entry = &entries->items[i];
		stack_id callers = has_stacks ? stack_copy(&copier, entry->callers) : EMPTY_STACK;
		merged->of_entry[side][i] =
			stack_table_push(&merged->stacks, callers, functions[entry->leaf]);
	}
}

static void measure(struct merged *merged, const struct diff_table *table, uint64_t *scratch)
{
	size_t count = stack_table_size(&merged->stacks);
	merged->sizes = xcalloc_touched(count, sizeof(*merged->sizes));
	uint64_t *periods[SIDES] = { merged->sizes, scratch };
	FOR_EACH_SIDE(side) {
		const entry_list *entries = &table->source[side]->entries;
		for (size_t i = 0; i < entries->count; i++)
			periods[side][merged->of_entry[side][i]] += entries->items[i].period;
		for (stack_id stack = (stack_id)count; --stack;)
			periods[side][stack_table_at(&merged->stacks, stack).callers] +=
				periods[side][stack];
	}
	merged->sizes[EMPTY_STACK] = UINT64_MAX;
	/* The periods of a damaged recording can wrap around. */
	for (stack_id stack = 1; stack < count; stack++)
		merged->sizes[stack] =
			MIN(MAX(merged->sizes[stack], scratch[stack]),
			    merged->sizes[stack_table_at(&merged->stacks, stack).callers]);
}

struct rank {
	uint64_t smallness;
	stack_id stack;
};

/*
 * The `kept` largest stacks, but for the empty one, in order. A caller is never smaller than its
 * callee, and has a lower number.
 */
static struct rank *rank_stacks(const struct merged *merged, size_t kept, uint64_t *scratch)
{
	size_t count = stack_table_size(&merged->stacks);
	uint64_t least = value_at_rank(memcpy(scratch, merged->sizes, count * sizeof(*scratch)),
				       count, kept);
	VEC(struct rank) ranks = { 0 };
	VEC_RESERVE(&ranks, kept);
	for (stack_id stack = 1; stack < count; stack++)
		if (merged->sizes[stack] > least)
			VEC_PUSH(&ranks, (struct rank){ ~merged->sizes[stack], stack });
	VEC_RADIX_SORT(&ranks);
	VEC_RESERVE(&ranks, kept);
	for (stack_id stack = 1; ranks.count + 1 < kept; stack++)
		if (merged->sizes[stack] == least)
			VEC_PUSH(&ranks, (struct rank){ ~least, stack });
	return ranks.items;
}

static void add_nodes(struct diff_tree *tree, const struct merged *merged,
		      const struct diff_table *table, const struct rank *ranks, size_t kept)
{
	size_t count = stack_table_size(&merged->stacks);
	/* For each stack, its own node or else that of its nearest caller. */
	AUTO_FREE uint32_t *node_of = xcalloc_touched(count, sizeof(*node_of));
	struct diff_node *nodes = VEC_RESERVE(&tree->nodes, kept);
	tree->nodes.count = kept;
	nodes[0] = (struct diff_node){ .function = NO_ID, .parent = NO_ID };
	for (uint32_t i = 1; i < kept; i++) {
		struct stack_node stack = stack_table_at(&merged->stacks, ranks[i - 1].stack);
		node_of[ranks[i - 1].stack] = i;
		nodes[i] = (struct diff_node){ .function = stack.frame,
					       .parent = node_of[stack.callers] };
	}
	for (stack_id stack = 1; stack < count; stack++)
		node_of[stack] =
			node_of[stack] ?: node_of[stack_table_at(&merged->stacks, stack).callers];
	FOR_EACH_SIDE(side) {
		const entry_list *entries = &table->source[side]->entries;
		for (size_t i = 0; i < entries->count; i++)
			diff_amount_add(&nodes[node_of[merged->of_entry[side][i]]].amounts[side],
					diff_amount_of(&entries->items[i]));
		for (size_t i = kept; --i;)
			diff_amount_add(&nodes[nodes[i].parent].amounts[side],
					nodes[i].amounts[side]);
	}
}

static void judge(struct diff_tree *tree, const struct diff *diff, const struct diff_table *table)
{
	struct diff_node *nodes = tree->nodes.items;
	size_t tests = (tree->nodes.count + tree->nodes_left_out - 1) * diff->tables.count;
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

void diff_tree_build(struct diff_tree *out, const struct diff *diff, const struct diff_table *table,
		     size_t most_nodes)
{
	*out = (struct diff_tree){ .has_stacks = table->source[SIDE_BEFORE]->has_stacks &&
						 table->source[SIDE_AFTER]->has_stacks };
	AUTO(merged_free) struct merged merged = { 0 };
	FOR_EACH_SIDE(side)
		add_side(&merged, diff, table, side, out->has_stacks);
	stack_table_seal(&merged.stacks);
	size_t count = stack_table_size(&merged.stacks);
	size_t kept = MIN(count, MAX(most_nodes, 1));
	out->nodes_left_out = count - kept;
	AUTO_FREE uint64_t *scratch = xcalloc_touched(count, sizeof(*scratch));
	measure(&merged, table, scratch);
	AUTO_FREE struct rank *ranks = rank_stacks(&merged, kept, scratch);
	add_nodes(out, &merged, table, ranks, kept);
	judge(out, diff, table);
}

void diff_tree_free(struct diff_tree *tree)
{
	VEC_FREE(&tree->nodes);
}
