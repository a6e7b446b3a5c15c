#include "analysis/loops.h"

#include <string.h>

typedef VEC(uint32_t) node_list;

/* Node N's neighbours are nodes[starts[N]] up to the next node's start. */
struct neighbours {
	uint32_t *starts, *nodes;
};

struct graph {
	uint32_t count;
	struct neighbours successors, predecessors;
	node_list postorder;
	uint32_t *rank; /* in `postorder`, or NO_INDEX if it cannot be reached */
	uint32_t *dominator;
};

static uint32_t *new_indexes(size_t count)
{
	return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static struct neighbours list_neighbours(uint32_t count, const flow_edges *edges, bool backwards)
{
	struct neighbours result = { xcalloc(count + 1, sizeof(uint32_t)),
				     xcalloc(edges->count, sizeof(uint32_t)) };
	VEC_FOR_EACH(edge, edges)
		result.starts[backwards ? edge->to : edge->from]++;
	for (uint32_t node = 0; node < count; node++)
		result.starts[node + 1] += result.starts[node];
	VEC_FOR_EACH(edge, edges)
		result.nodes[--result.starts[backwards ? edge->to : edge->from]] =
			backwards ? edge->from : edge->to;
	return result;
}

static void graph_free(struct graph *graph)
{
	free(graph->successors.starts);
	free(graph->successors.nodes);
	free(graph->predecessors.starts);
	free(graph->predecessors.nodes);
	VEC_FREE(&graph->postorder);
	free(graph->rank);
	free(graph->dominator);
}

static void order_nodes(struct graph *graph)
{
	AUTO_FREE uint32_t *next_edge = new_indexes(graph->count);
	node_list path = { 0 };
	VEC_PUSH(&path, 0);
	next_edge[0] = graph->successors.starts[0];
	while (path.count) {
		uint32_t node = *VEC_LAST(&path);
		if (next_edge[node] == graph->successors.starts[node + 1]) {
			graph->rank[node] = (uint32_t)graph->postorder.count;
			VEC_PUSH(&graph->postorder, node);
			path.count--;
			continue;
		}
		uint32_t successor = graph->successors.nodes[next_edge[node]++];
		if (next_edge[successor] == NO_INDEX) {
			next_edge[successor] = graph->successors.starts[successor];
			VEC_PUSH(&path, successor);
		}
	}
	VEC_FREE(&path);
}

static uint32_t common_dominator(const struct graph *graph, uint32_t a, uint32_t b)
{
	while (a != b) {
		if (graph->rank[a] < graph->rank[b])
			a = graph->dominator[a];
		else
			b = graph->dominator[b];
	}
	return a;
}

/* The iterative method of Cooper, Harvey and Kennedy. */
static void find_dominators(struct graph *graph)
{
	const struct neighbours *predecessors = &graph->predecessors;
	graph->dominator[0] = 0;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t rank = graph->postorder.count - 1; rank-- > 0;) {
			uint32_t node = graph->postorder.items[rank];
			uint32_t common = NO_INDEX;
			for (uint32_t at = predecessors->starts[node];
			     at < predecessors->starts[node + 1]; at++) {
				uint32_t before = predecessors->nodes[at];
				if (graph->dominator[before] != NO_INDEX)
					common = common == NO_INDEX
							 ? before
							 : common_dominator(graph, common, before);
			}
			changed |= graph->dominator[node] != common;
			graph->dominator[node] = common;
		}
	}
}

static bool dominates(const struct graph *graph, uint32_t a, uint32_t b)
{
	while (graph->rank[b] < graph->rank[a])
		b = graph->dominator[b];
	return a == b;
}

static void push_predecessors(const struct graph *graph, uint32_t node, node_list *out)
{
	for (uint32_t at = graph->predecessors.starts[node];
	     at < graph->predecessors.starts[node + 1]; at++)
		if (graph->rank[graph->predecessors.nodes[at]] != NO_INDEX)
			VEC_PUSH(out, graph->predecessors.nodes[at]);
}

/* Walks back from the edges that return to `header`, stepping over the loops already found. */
static void add_loop(struct loop_forest *forest, const struct graph *graph, uint32_t header,
		     node_list *pending)
{
	push_predecessors(graph, header, pending);
	size_t kept = 0;
	VEC_FOR_EACH(node, pending)
		if (dominates(graph, header, *node))
			pending->items[kept++] = *node;
	pending->count = kept;
	if (!kept)
		return;

	uint32_t loop = (uint32_t)forest->loops.count;
	VEC_PUSH(&forest->loops, (struct natural_loop){ header, NO_INDEX });
	forest->loop_of[header] = loop;
	while (pending->count) {
		uint32_t node = pending->items[--pending->count];
		uint32_t inner = forest->loop_of[node];
		if (inner == NO_INDEX) {
			forest->loop_of[node] = loop;
			push_predecessors(graph, node, pending);
			continue;
		}
		while (forest->loops.items[inner].outer != NO_INDEX)
			inner = forest->loops.items[inner].outer;
		if (inner != loop) {
			forest->loops.items[inner].outer = loop;
			push_predecessors(graph, forest->loops.items[inner].header, pending);
		}
	}
}

void loop_forest_find(struct loop_forest *out, uint32_t node_count, const flow_edges *edges)
{
	*out = (struct loop_forest){ .loop_of = new_indexes(node_count) };
	if (!node_count)
		return;
	AUTO(graph_free)
	struct graph graph = { node_count, list_neighbours(node_count, edges, false),
			       list_neighbours(node_count, edges, true),
			       .rank = new_indexes(node_count),
			       .dominator = new_indexes(node_count) };
	order_nodes(&graph);
	find_dominators(&graph);
	node_list pending = { 0 };
	VEC_FOR_EACH(node, &graph.postorder)
		add_loop(out, &graph, *node, &pending);
	VEC_FREE(&pending);
}

void loop_forest_free(struct loop_forest *forest)
{
	VEC_FREE(&forest->loops);
	free(forest->loop_of);
}
