#include "browser/report_outline.h"

static const double SMALLEST_PERCENT_OF_ROW = 0.5;

struct branch_state {
	bool is_open;
	uint32_t indent;
};

struct opened_row {
	bool is_open;
	struct side_tree {
		struct call_tree tree;
		struct branch_state *states;
		uint32_t first; /* 1 if the only root is the row itself, which needs no line */
	} sides[SIDE_COUNT];
};

static bool has_children(const struct call_tree *tree, size_t node)
{
	return node + 1 < tree->nodes.count && tree->nodes.items[node + 1].parent == node;
}

static bool is_only_child(const struct call_node *node)
{
	return node->is_first && node->is_last;
}

static void list_side(struct outline *outline, uint32_t row, enum side which)
{
	struct side_tree *side = &outline->opened.items[row]->sides[which];
	const struct call_node *nodes = side->tree.nodes.items;
	if (side->tree.nodes.count <= side->first)
		return;
	VEC_PUSH(&outline->lines, (struct outline_line){ row, LINE_HEADING, which, .mark = ' ' });
	uint32_t deepest = side->first;
	for (size_t i = side->first; i < side->tree.nodes.count; i++) {
		const struct call_node *node = &nodes[i];
		if (node->depth > deepest)
			continue;
		struct branch_state *state = &side->states[i];
		deepest = node->depth + state->is_open;
		/* A chain without forks stays in one column, or deep stacks would run off the
		 * screen. */
		if (node->depth > side->first)
			state->indent =
				side->states[node->parent].indent +
				!(is_only_child(node) && is_only_child(&nodes[node->parent]));
		struct outline_line line = { row, LINE_CALL, which, node, state->indent, ' ' };
		if (has_children(&side->tree, i))
			line.mark = state->is_open ? '-' : '+';
		VEC_PUSH(&outline->lines, line);
	}
}

static void list_lines(struct outline *outline)
{
	bool has_stacks = explorer_table(outline->explorer)->source->has_stacks;
	outline->lines.count = 0;
	VEC_FOR_EACH(row, &outline->explorer->rows) {
		const struct opened_row *opened = outline->opened.items[*row];
		bool is_open = opened && opened->is_open;
		struct outline_line line = { *row, LINE_ROW, .mark = ' ' };
		if (has_stacks)
			line.mark = is_open ? '-' : '+';
		VEC_PUSH(&outline->lines, line);
		for (enum side side = 0; is_open && side < SIDE_COUNT; side++)
			list_side(outline, *row, side);
	}
}

static void forget_opened(struct outline *outline)
{
	VEC_FOR_EACH(opened, &outline->opened) {
		for (enum side side = 0; *opened && side < SIDE_COUNT; side++) {
			call_tree_free(&(*opened)->sides[side].tree);
			free((*opened)->sides[side].states);
		}
		free(*opened);
	}
	outline->opened.count = 0;
}

void outline_reset(struct outline *outline)
{
	forget_opened(outline);
	while (outline->opened.count < explorer_table(outline->explorer)->rows.count)
		VEC_PUSH(&outline->opened, NULL);
	list_lines(outline);
}

static struct opened_row *load_row(const struct explorer *explorer, uint32_t row)
{
	struct opened_row *opened = xcalloc(1, sizeof(*opened));
	for (enum side which = 0; which < SIDE_COUNT; which++) {
		struct side_tree *side = &opened->sides[which];
		explorer_build_calls(explorer, row, which == SIDE_CALLERS ? CALLS_UP : CALLS_DOWN,
				     SMALLEST_PERCENT_OF_ROW, &side->tree);
		side->states = xcalloc(side->tree.nodes.count + 1, sizeof(*side->states));
		side->first = side->tree.nodes.count && is_only_child(side->tree.nodes.items) &&
			      sort_keys_have(&explorer->report.options.keys, SORT_SYMBOL);
	}
	return opened;
}

/* A node's first child follows it, and is its largest. */
static void open_branch(struct side_tree *side, size_t node, bool deeply)
{
	for (; has_children(&side->tree, node); node++) {
		side->states[node].is_open = true;
		if (!deeply && !is_only_child(&side->tree.nodes.items[node + 1]))
			break;
	}
}

void outline_toggle(struct outline *outline, size_t line, bool deeply)
{
	const struct outline_line *at = &outline->lines.items[line];
	if (at->mark == ' ')
		return;
	struct opened_row **opened = &outline->opened.items[at->row];
	if (!*opened)
		*opened = load_row(outline->explorer, at->row);
	if (at->kind == LINE_ROW) {
		(*opened)->is_open = deeply || !(*opened)->is_open;
		for (enum side side = 0; deeply && side < SIDE_COUNT; side++)
			open_branch(&(*opened)->sides[side], (*opened)->sides[side].first, true);
	} else {
		struct side_tree *side = &(*opened)->sides[at->side];
		size_t node = at->node - side->tree.nodes.items;
		if (at->mark == '-' && !deeply)
			side->states[node].is_open = false;
		else
			open_branch(side, node, deeply);
	}
	list_lines(outline);
}

void outline_free(struct outline *outline)
{
	forget_opened(outline);
	VEC_FREE(&outline->opened);
	VEC_FREE(&outline->lines);
}
