#include "analysis/flame_layout.h"

static const double SMALLEST_PERCENT = 0.01;

/* Returns where each level starts, for the caller to free. */
static uint32_t *measure_levels(struct flame_layout *out, const struct call_tree *tree)
{
	VEC_PUSH(&out->level_ends, 1);
	VEC_FOR_EACH(node, &tree->nodes) {
		if (node->depth + 1 == out->level_ends.count)
			VEC_PUSH(&out->level_ends, 0);
		out->level_ends.items[node->depth + 1]++;
	}
	uint32_t *starts = xcalloc(out->level_ends.count, sizeof(*starts));
	for (size_t level = 1; level < out->level_ends.count; level++) {
		starts[level] = out->level_ends.items[level - 1];
		out->level_ends.items[level] += starts[level];
	}
	return starts;
}

static void place_boxes(struct flame_layout *out, const struct call_tree *tree,
			struct flame_box all)
{
	AUTO_FREE uint32_t *next = measure_levels(out, tree);
	VEC_RESERVE(&out->boxes, tree->nodes.count + 1);
	out->boxes.count = tree->nodes.count + 1;
	struct flame_box *boxes = out->boxes.items;
	boxes[0] = all;
	next[0] = 1;
	VEC_FOR_EACH(node, &tree->nodes) {
		uint32_t level = node->depth + 1;
		uint32_t parent = next[level - 1] - 1;
		uint32_t at = next[level]++;
		uint64_t start = node->is_first ? boxes[parent].start
						: boxes[at - 1].start + boxes[at - 1].period;
		boxes[at] = (struct flame_box){ start,	     node->period, node->samples,
						node->frame, parent,	   level };
		if (node->is_first)
			boxes[parent].widest_child = at;
	}
}

void flame_layout_build(struct flame_layout *out, const struct report_table *table, const char *dso,
			bool is_inverted)
{
	struct flame_box all = { 0 };
	VEC_FOR_EACH(entry, &table->source->entries) {
		if (frame_is_in(frame_table_at(table->report->frames, entry->self), dso)) {
			all.period += entry->period;
			all.samples += entry->samples;
		}
	}
	double share = (double)all.period / (double)MAX(table->whole_period, 1);
	struct call_options options = { is_inverted ? CALLS_UP : CALLS_DOWN_WITH_CALLERS,
					SMALLEST_PERCENT * share };
	AUTO(call_index_free) struct call_index index = { 0 };
	AUTO(call_tree_free) struct call_tree tree = { 0 };
	call_index_build_whole(&index, table, dso, &options);
	call_tree_build(&tree, &index, 0);
	*out = (struct flame_layout){ 0 };
	place_boxes(out, &tree, all);
}

void flame_layout_free(struct flame_layout *layout)
{
	VEC_FREE(&layout->boxes);
	VEC_FREE(&layout->level_ends);
}
