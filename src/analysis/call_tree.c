#include "analysis/call_tree.h"

/* An entry's stack, spelled out so that it can be followed in both directions. */
struct indexed_stack {
	size_t first; /* in the index's `frames` */
	uint32_t depth, entry;
};

/* Where in a stack a row's chain starts. */
struct call_start {
	uint32_t stack, level;
};

struct call_starts {
	VEC(struct call_start) list;
	uint32_t next_of_task; /* links the indexed rows of a task, counted from 1 */
};

static uint64_t least_period(const struct call_index *index, uint64_t siblings_period)
{
	return period_at_percent(index->options.among_siblings ? siblings_period
							       : index->table->whole_period,
				 index->options.min_percent);
}

static struct report_stack add_stack(struct call_index *index, uint32_t entry)
{
	size_t first = index->frames.count;
	struct report_stack stack = report_spell_stack(
		index->table, &index->table->source->entries.items[entry], &index->frames);
	VEC_PUSH(&index->stacks, (struct indexed_stack){ first, stack.depth, entry });
	return stack;
}

/* Where the chain of an entry's own row starts. It takes in what is inlined at the sample. */
static uint32_t own_level(const struct call_index *index, struct report_stack stack)
{
	if (index->options.direction == CALLS_DOWN_WITH_CALLERS)
		return stack.depth - 1;
	uint32_t level = 0;
	while ((index->options.direction == CALLS_DOWN || index->options.starts_at_row) &&
	       frame_is_inlined(frame_table_at(index->table->report->frames, stack.frames[level])))
		level++;
	return level;
}

/* `wanted` has, for each frame, the list of this task's row for it, or NULL. */
static void index_entry(struct call_index *index, uint32_t entry, struct call_starts *const *wanted)
{
	const frame_id *rows = index->table->report->row_frames;
	struct call_starts *own = wanted[rows[index->table->source->entries.items[entry].self]];
	if (!own && !index->table->has_children)
		return;
	uint32_t number = (uint32_t)index->stacks.count;
	struct report_stack stack = add_stack(index, entry);
	bool is_wanted = own;
	if (own)
		VEC_PUSH(&own->list, (struct call_start){ number, own_level(index, stack) });
	for (uint32_t level = 0; level < stack.credited; level++) {
		struct call_starts *starts = wanted[rows[stack.frames[level]]];
		if (!starts)
			continue;
		is_wanted = true;
		struct call_start *last = starts->list.count ? VEC_LAST(&starts->list) : NULL;
		if (!last || last->stack != number)
			VEC_PUSH(&starts->list, (struct call_start){ number, level });
		else if (index->options.direction != CALLS_UP)
			last->level = MAX(last->level, level);
	}
	if (!is_wanted)
		index->frames.count = index->stacks.items[--index->stacks.count].first;
}

/* Sets or clears the marks of the rows that are linked from `first`. */
static void mark_rows(const struct call_index *index, uint32_t first, struct call_starts **wanted,
		      bool is_wanted)
{
	const struct report_row *rows = index->table->rows.items + index->first_row;
	for (uint32_t link = first; link; link = index->starts[link - 1].next_of_task)
		wanted[rows[link - 1].frame] = is_wanted ? &index->starts[link - 1] : NULL;
}

void call_index_build(struct call_index *out, const struct report_table *table, size_t first_row,
		      size_t row_count, const struct call_options *options)
{
	const struct report *report = table->report;
	*out = (struct call_index){ table, *options, first_row };
	uint64_t least = least_period(out, 0);
	while (out->row_count < row_count &&
	       table->rows.items[first_row + out->row_count].total_period >= least)
		out->row_count++;
	if (!out->row_count)
		return;

	out->starts = xcalloc(out->row_count, sizeof(*out->starts));
	AUTO_FREE uint32_t *first_of_task = xcalloc(report->tasks.count, sizeof(*first_of_task));
	for (size_t i = 0; i < out->row_count; i++) {
		uint32_t *first = &first_of_task[table->rows.items[first_row + i].task];
		out->starts[i].next_of_task = *first;
		*first = i + 1;
	}
	AUTO_FREE struct call_starts **wanted =
		xcalloc(frame_table_count(report->frames), sizeof(struct call_starts *));
	for (size_t task = 0; task < report->tasks.count; task++) {
		if (!first_of_task[task])
			continue;
		mark_rows(out, first_of_task[task], wanted, true);
		for (uint32_t at = table->task_starts[task]; at < table->task_starts[task + 1];
		     at++)
			index_entry(out, table->entries[at], wanted);
		mark_rows(out, first_of_task[task], wanted, false);
	}
}

void call_index_build_whole(struct call_index *out, const struct report_table *table,
			    const char *dso, const struct call_options *options)
{
	*out = (struct call_index){ table, *options, 0, 1, xcalloc(1, sizeof(*out->starts)) };
	for (uint32_t i = 0; i < table->source->entries.count; i++) {
		const struct profile_entry *entry = &table->source->entries.items[i];
		if (!frame_is_in(frame_table_at(table->report->frames, entry->self), dso))
			continue;
		uint32_t level = own_level(out, add_stack(out, i));
		VEC_PUSH(&out->starts->list, (struct call_start){ out->stacks.count - 1, level });
	}
}

void call_index_free(struct call_index *index)
{
	for (size_t i = 0; i < index->row_count; i++)
		VEC_FREE(&index->starts[i].list);
	free(index->starts);
	VEC_FREE(&index->stacks);
	VEC_FREE(&index->frames);
	*index = (struct call_index){ 0 };
}

/* A stack that is being followed. At depth D of the tree, it is at `first[D * step]`. */
struct chain {
	const frame_id *first;
	uint64_t samples, period;
	uint32_t length;
	uint32_t branch; /* while its node is split: where it goes, counted from 1 */
};

/* A node that is not yet in the tree, and its range in `chains`. */
struct branch {
	struct call_node node;
	uint32_t start, count;
};

struct call_scratch {
	const struct call_index *index;
	ptrdiff_t step;
	VEC(struct chain) chains, moved;
	VEC(struct branch) pending; /* a stack, so that deep chains need no recursion */
	VEC(struct branch) found;   /* of the node that is being split */
	uint32_t *branch_of_frame;  /* into `found`, counted from 1; zeros between splits */
	size_t frame_count;
};

/* Adds up the chains of `parent` by their frame at `depth`. Returns the period that goes on. */
static uint64_t find_branches(struct call_scratch *scratch, struct branch *parent, uint32_t depth)
{
	uint64_t period = 0;
	scratch->found.count = 0;
	struct chain *chains = scratch->chains.items + parent->start;
	for (struct chain *chain = chains; chain < chains + parent->count; chain++) {
		if (chain->length == depth) {
			parent->node.end_samples += chain->samples;
			parent->node.end_period += chain->period;
			chain->branch = 0;
			continue;
		}
		frame_id frame = chain->first[depth * scratch->step];
		if (!scratch->branch_of_frame[frame]) {
			VEC_PUSH(&scratch->found, (struct branch){ .node.frame = frame });
			scratch->branch_of_frame[frame] = scratch->found.count;
		}
		chain->branch = scratch->branch_of_frame[frame];
		struct branch *branch = &scratch->found.items[chain->branch - 1];
		branch->node.samples += chain->samples;
		branch->node.period += chain->period;
		branch->count++;
		period += chain->period;
	}
	VEC_FOR_EACH(branch, &scratch->found)
		scratch->branch_of_frame[branch->node.frame] = 0;
	return period;
}

/* Gives each branch of at least `least` its part of the parent's range, and makes it pending. */
static void keep_branches(struct call_scratch *scratch, const struct branch *parent, uint64_t least)
{
	uint32_t end = parent->start;
	bool all_go_one_way = false;
	VEC_FOR_EACH(branch, &scratch->found) {
		if (branch->node.period < least)
			continue;
		all_go_one_way = branch->count == parent->count;
		branch->start = end;
		end += branch->count;
		VEC_PUSH(&scratch->pending, *branch);
	}
	if (all_go_one_way || end == parent->start)
		return;
	struct chain *chains = scratch->chains.items + parent->start;
	for (const struct chain *chain = chains; chain < chains + parent->count; chain++) {
		struct branch *branch =
			chain->branch ? &scratch->found.items[chain->branch - 1] : NULL;
		if (branch && branch->node.period >= least)
			scratch->moved.items[branch->start++ - parent->start] = *chain;
	}
	memcpy(chains, scratch->moved.items, (end - parent->start) * sizeof(*chains));
}

/* The smallest first, because the last pending branch is the next to enter the tree. */
static int compare_branches(const void *left, const void *right, void *context)
{
	const struct frame_table *frames =
		((struct call_scratch *)context)->index->table->report->frames;
	const struct call_node *a = &((const struct branch *)left)->node;
	const struct call_node *b = &((const struct branch *)right)->node;
	if (a->period != b->period)
		return COMPARE(a->period, b->period);
	return frame_compare(frame_table_at(frames, b->frame), frame_table_at(frames, a->frame));
}

/* Makes the children of `parent` pending. It will be node `number`, or is NO_CALL_NODE. */
static void split(struct call_scratch *scratch, struct branch *parent, uint32_t number)
{
	uint32_t depth = number == NO_CALL_NODE ? 0 : parent->node.depth + 1;
	uint64_t period = find_branches(scratch, parent, depth);
	size_t before = scratch->pending.count;
	keep_branches(scratch, parent, least_period(scratch->index, period));

	size_t count = scratch->pending.count - before;
	if (!count)
		return;
	struct branch *children = scratch->pending.items + before;
	if (count > 1)
		qsort_r(children, count, sizeof(*children), compare_branches, scratch);
	size_t limit = scratch->index->options.max_branches;
	if (limit && count > limit) {
		memmove(children, children + count - limit, limit * sizeof(*children));
		count = limit;
		scratch->pending.count = before + count;
	}
	for (size_t i = 0; i < count; i++) {
		struct call_node *node = &children[i].node;
		node->siblings_period = period;
		node->parent = number;
		node->depth = depth;
		node->is_first = i == count - 1;
		node->is_last = i == 0;
	}
}

static void start_chains(struct call_scratch *scratch, const struct call_index *index,
			 const struct call_starts *starts)
{
	const struct report *report = index->table->report;
	size_t frame_count = frame_table_count(report->frames);
	if (scratch->frame_count < frame_count) {
		free(scratch->branch_of_frame);
		scratch->branch_of_frame = xcalloc(frame_count, sizeof(uint32_t));
		scratch->frame_count = frame_count;
	}
	bool goes_up = index->options.direction == CALLS_UP;
	scratch->index = index;
	scratch->step = goes_up ? 1 : -1;
	scratch->chains.count = 0;
	VEC_RESERVE(&scratch->moved, starts->list.count);
	VEC_FOR_EACH(start, &starts->list) {
		const struct indexed_stack *stack = &index->stacks.items[start->stack];
		const struct profile_entry *entry =
			&index->table->source->entries.items[stack->entry];
		uint32_t length = goes_up ? stack->depth - start->level : start->level + 1;
		VEC_PUSH(&scratch->chains,
			 (struct chain){ index->frames.items + stack->first + start->level,
					 entry->samples, entry->period, length });
	}
}

void call_tree_build(struct call_tree *tree, const struct call_index *index, size_t row)
{
	tree->nodes.count = tree->chain_ends.count = 0;
	if (row < index->first_row || row - index->first_row >= index->row_count)
		return;
	if (!tree->scratch)
		tree->scratch = xcalloc(1, sizeof(*tree->scratch));
	struct call_scratch *scratch = tree->scratch;
	start_chains(scratch, index, &index->starts[row - index->first_row]);
	split(scratch, &(struct branch){ .count = scratch->chains.count }, NO_CALL_NODE);
	while (scratch->pending.count) {
		struct branch branch = scratch->pending.items[--scratch->pending.count];
		split(scratch, &branch, tree->nodes.count);
		VEC_PUSH(&tree->nodes, branch.node);
	}
}

static int compare_chain_ends(const void *left, const void *right, void *context)
{
	const struct call_node *nodes = context;
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;
	int order = COMPARE(nodes[b].end_period, nodes[a].end_period);
	return order ? order : COMPARE(a, b);
}

void call_tree_list_chains(struct call_tree *tree, const struct call_index *index, size_t limit)
{
	tree->chain_ends.count = 0;
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		const struct call_node *node = &tree->nodes.items[i];
		if (node->end_samples && node->end_period >= least_period(index, 0))
			VEC_PUSH(&tree->chain_ends, i);
	}
	if (tree->chain_ends.count > 1)
		qsort_r(tree->chain_ends.items, tree->chain_ends.count, sizeof(uint32_t),
			compare_chain_ends, tree->nodes.items);
	if (limit)
		tree->chain_ends.count = MIN(tree->chain_ends.count, limit);
}

void call_tree_free(struct call_tree *tree)
{
	struct call_scratch *scratch = tree->scratch;
	if (scratch) {
		VEC_FREE(&scratch->chains);
		VEC_FREE(&scratch->moved);
		VEC_FREE(&scratch->pending);
		VEC_FREE(&scratch->found);
		free(scratch->branch_of_frame);
		free(scratch);
	}
	VEC_FREE(&tree->nodes);
	VEC_FREE(&tree->chain_ends);
	tree->scratch = NULL;
}
