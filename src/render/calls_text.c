#include "render/calls_text.h"

#include "render/units.h"
#include "render/window.h"

enum {
	VALUE_WIDTH = 16,
	TIME_WIDTH = 10,
	GUIDE_WIDTH = 3,
};

static void write_call(struct buffer *out, const struct frame *frame)
{
	const char *line = frame_short_srcline(frame);
	frame_write_text(out, frame);
	if (line) {
		buffer_add_char(out, ' ');
		name_write_text(out, line);
	}
}

static bool lists_chains(const struct call_style *style)
{
	return style->layout == LAYOUT_FLAT || style->layout == LAYOUT_FOLDED;
}

void calls_index_table(struct call_index *out, const struct report_table *table,
		       const struct call_style *style)
{
	struct call_options options = {
		.direction = style->direction,
		.min_percent = style->min_percent,
		.among_siblings = style->layout == LAYOUT_FRACTAL,
		.max_branches = lists_chains(style) ? 0 : style->limit,
	};
	bool has_trees = style->layout != LAYOUT_NONE && table->source->has_stacks;
	call_index_build(out, table, 0, has_trees ? table->rows.count : 0, &options);
}

struct painter {
	struct output *out;
	const struct report_table *table;
	const struct call_style *style;
	const struct call_tree *tree;
	unsigned max_width;
};

static void add_value(const struct painter *painter, uint64_t samples, uint64_t period,
		      uint64_t whole)
{
	struct buffer *out = &painter->out->text;
	if (painter->style->value == VALUE_PERCENT)
		units_add_share(out, period, whole);
	else
		buffer_add_decimal(out, painter->style->value == VALUE_COUNT ? samples : period, 0,
				   ' ');
}

/* Fills the columns to the left of a name. */
static void add_figures(const struct painter *painter, uint64_t samples, uint64_t period,
			uint64_t whole)
{
	struct buffer *out = &painter->out->text;
	size_t start = out->size;
	add_value(painter, samples, period, whole);
	window_align_right(out, start, VALUE_WIDTH);
	if (painter->table->source->time_basis != TIME_UNKNOWN) {
		start = out->size;
		period_write_time(out, painter->table->source, period);
		window_align_right(out, start, TIME_WIDTH);
	}
}

static void skip_figures(const struct painter *painter)
{
	bool has_time = painter->table->source->time_basis != TIME_UNKNOWN;
	buffer_repeat(&painter->out->text, ' ', VALUE_WIDTH + (has_time ? TIME_WIDTH : 0));
}

static const struct frame *frame_of(const struct painter *painter, const struct call_node *node)
{
	return frame_table_at(painter->table->report->frames, node->frame);
}

/* Ends the line that began at `start` with the node's name. */
static void end_line(const struct painter *painter, const struct call_node *node, size_t start)
{
	struct buffer *out = &painter->out->text;
	const struct frame *frame = frame_of(painter, node);
	write_call(out, frame);
	const char *dso = frame->has_function ? NULL : frame_dso(frame);
	if (dso) {
		buffer_add_text(out, " in ");
		name_write_text(out, dso);
	}
	if (painter->max_width)
		window_cut_text(out, start, painter->max_width);
	buffer_add_char(out, '\n');
	output_drain(painter->out);
}

/* Only a fork indents, so a deep stack stays on the screen and its text grows linearly. */
static void write_graph(const struct painter *painter)
{
	struct buffer *out = &painter->out->text;
	const struct call_node *nodes = painter->tree->nodes.items;
	bool is_fractal = painter->style->layout == LAYOUT_FRACTAL;
	AUTO(buffer_free) struct buffer guides = { 0 };
	AUTO_FREE size_t *guides_below = xcalloc(painter->tree->nodes.count, sizeof(size_t));
	VEC_FOR_EACH(node, &painter->tree->nodes) {
		size_t start = out->size;
		bool is_root = node->parent == NO_CALL_NODE;
		if (is_root || node->samples != nodes[node->parent].samples)
			add_figures(painter, node->samples, node->period,
				    is_fractal ? node->siblings_period
					       : painter->table->whole_period);
		else
			skip_figures(painter);
		buffer_add_text(out, "  ");
		guides.size = is_root ? 0 : guides_below[node->parent];
		buffer_add(out, buffer_string(&guides), guides.size);
		if (!node->is_first || !node->is_last) {
			buffer_add(out, node->is_last ? "`- " : "|- ", GUIDE_WIDTH);
			buffer_add(&guides, node->is_last ? "   " : "|  ", GUIDE_WIDTH);
		}
		guides_below[node - nodes] = guides.size;
		end_line(painter, node, start);
	}
}

/* `path` is a chain's nodes, from its root to its `end`. */
static void write_flat_chain(const struct painter *painter, const struct call_node **path,
			     const struct call_node *end)
{
	for (uint32_t depth = 0; depth <= end->depth; depth++) {
		size_t start = painter->out->text.size;
		if (depth)
			skip_figures(painter);
		else
			add_figures(painter, end->end_samples, end->end_period,
				    painter->table->whole_period);
		buffer_add_text(&painter->out->text, "  ");
		end_line(painter, path[depth], start);
	}
}

/* Laid out as perf does it, because scripts read these lines. */
static void write_folded_chain(const struct painter *painter, const struct call_node **path,
			       const struct call_node *end)
{
	struct buffer *out = &painter->out->text;
	add_value(painter, end->end_samples, end->end_period, painter->table->whole_period);
	for (uint32_t depth = 0; depth <= end->depth; depth++) {
		buffer_add_char(out, depth ? ';' : ' ');
		size_t start = out->size;
		write_call(out, frame_of(painter, path[depth]));
		for (char *at; (at = memchr(out->data + start, ';', out->size - start));
		     start = (size_t)(at - out->data))
			*at = ':';
	}
	buffer_add_char(out, '\n');
	output_drain(painter->out);
}

static void write_chains(const struct painter *painter)
{
	const struct call_node *nodes = painter->tree->nodes.items;
	AUTO_FREE const struct call_node **path =
		xcalloc(painter->tree->nodes.count, sizeof(const struct call_node *));
	VEC_FOR_EACH(end, &painter->tree->chain_ends) {
		for (uint32_t at = *end; at != NO_CALL_NODE; at = nodes[at].parent)
			path[nodes[at].depth] = &nodes[at];
		if (painter->style->layout == LAYOUT_FLAT)
			write_flat_chain(painter, path, &nodes[*end]);
		else
			write_folded_chain(painter, path, &nodes[*end]);
	}
}

void calls_write_text(struct output *out, const struct call_index *index, size_t row,
		      const struct call_style *style, unsigned max_width, struct call_tree *tree)
{
	call_tree_build(tree, index, row);
	if (!tree->nodes.count)
		return;
	struct painter painter = { out, index->table, style, tree, max_width };
	if (lists_chains(style)) {
		call_tree_list_chains(tree, index, style->limit);
		write_chains(&painter);
	} else {
		write_graph(&painter);
	}
	if (!lists_chains(style) || (style->layout == LAYOUT_FLAT && tree->chain_ends.count))
		buffer_add_char(&out->text, '\n');
}
