#include "analysis/loops.h"

#include <string.h>

typedef VEC(uint32_t) node_list;

/* Node N's neighbours are edges[starts[N]].to, up to the next node's start. */
struct neighbours {
	uint32_t *starts;
	struct flow_edge *edges;
};

struct graph {
	uint32_t count;
	struct neighbours successors, predecessors;
	node_list postorder;
	uint32_t *rank;	       /* in `postorder`, or NO_INDEX if it cannot be reached */
	uint32_t *lowest_rank; /* of the nodes that the search first came to through this one */
	uint32_t *dominator;
};

static uint32_t *new_indexes(size_t count)
{
	return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static struct neighbours list_neighbours(uint32_t count, const flow_edges *edges, bool backwards)
{
	struct neighbours result = { xcalloc(count + 1, sizeof(uint32_t)),
				     xcalloc(edges->count, sizeof(struct flow_edge)) };
	VEC_FOR_EACH(edge, edges)
		result.starts[backwards ? edge->to : edge->from]++;
	for (uint32_t node = 0; node < count; node++)
		result.starts[node + 1] += result.starts[node];
	VEC_FOR_EACH(edge, edges)
		result.edges[--result.starts[backwards ? edge->to : edge->from]] =
			backwards ? (struct flow_edge){ edge->to, edge->from, edge->trust } : *edge;
	return result;
}

static void graph_free(struct graph *graph)
{
	free(graph->successors.starts);
	free(graph->successors.edges);
	free(graph->predecessors.starts);
	free(graph->predecessors.edges);
	VEC_FREE(&graph->postorder);
	free(graph->rank);
	free(graph->lowest_rank);
	free(graph->dominator);
}

static void order_nodes(struct graph *graph)
{
	AUTO_FREE uint32_t *next_edge = new_indexes(graph->count);
	node_list path = { 0 };
	VEC_PUSH(&path, 0);
	graph->lowest_rank[0] = 0;
	next_edge[0] = graph->successors.starts[0];
	while (path.count) {
		uint32_t node = *VEC_LAST(&path);
		if (next_edge[node] == graph->successors.starts[node + 1]) {
			graph->rank[node] = (uint32_t)graph->postorder.count;
			VEC_PUSH(&graph->postorder, node);
			path.count--;
			continue;
		}
		uint32_t successor = graph->successors.edges[next_edge[node]++].to;
		if (next_edge[successor] == NO_INDEX) {
			next_edge[successor] = graph->successors.starts[successor];
			graph->lowest_rank[successor] = (uint32_t)graph->postorder.count;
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
		for (size_t rank = graph->postorder.count; rank-- > 0;) {
			uint32_t node = graph->postorder.items[rank];
			if (!node)
				continue;
			uint32_t common = NO_INDEX;
			for (uint32_t at = predecessors->starts[node];
			     at < predecessors->starts[node + 1]; at++) {
				uint32_t before = predecessors->edges[at].to;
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

static bool descends_from(const struct graph *graph, uint32_t header, uint32_t node)
{
	return graph->rank[node] <= graph->rank[header] &&
	       graph->rank[node] >= graph->lowest_rank[header];
}

/* A set of nodes, emptied by taking another header. */
struct region {
	uint32_t *header_of;
	node_list nodes;
};

static void region_free(struct region *region)
{
	free(region->header_of);
	VEC_FREE(&region->nodes);
}

static void region_add(struct region *region, uint32_t header, uint32_t node)
{
	if (region->header_of[node] != header)
		VEC_PUSH(&region->nodes, node);
	region->header_of[node] = header;
}

struct search {
	const struct graph *graph;
	struct region natural, returning, cycle;
	uint32_t *outermost; /* for each node, a loop at or near the top of those that hold it */
};

/* Starts from the edges that return to `header`. */
static void add_latches(struct search *search, uint32_t header)
{
	const struct graph *graph = search->graph;
	const struct neighbours *before = &graph->predecessors;
	for (uint32_t at = before->starts[header]; at < before->starts[header + 1]; at++) {
		const struct flow_edge *edge = &before->edges[at];
		if (edge->trust == EDGE_GUESSED || !descends_from(graph, header, edge->to))
			continue;
		if (dominates(graph, header, edge->to))
			region_add(&search->natural, header, edge->to);
		else if (edge->trust == EDGE_CERTAIN)
			region_add(&search->returning, header, edge->to);
	}
}

/* Adds what leads to the region from below `header`, without passing through it. */
static void grow_backwards(const struct graph *graph, struct region *region, uint32_t header,
			   enum edge_trust weakest)
{
	const struct neighbours *before = &graph->predecessors;
	for (size_t i = 0; i < region->nodes.count; i++) {
		uint32_t node = region->nodes.items[i];
		if (node == header)
			continue;
		for (uint32_t at = before->starts[node]; at < before->starts[node + 1]; at++)
			if (before->edges[at].trust <= weakest &&
			    descends_from(graph, header, before->edges[at].to))
				region_add(region, header, before->edges[at].to);
	}
}

/* Of the nodes that surely return to `header`, those that it surely leads to. */
static void close_cycle(struct search *search, uint32_t header)
{
	const struct neighbours *after = &search->graph->successors;
	if (search->returning.header_of[header] == header)
		region_add(&search->cycle, header, header);
	for (size_t i = 0; i < search->cycle.nodes.count; i++) {
		uint32_t node = search->cycle.nodes.items[i];
		for (uint32_t at = after->starts[node]; at < after->starts[node + 1]; at++)
			if (after->edges[at].trust == EDGE_CERTAIN &&
			    search->returning.header_of[after->edges[at].to] == header)
				region_add(&search->cycle, header, after->edges[at].to);
	}
}

/* Puts the nodes, or the loops that already hold them, into the newest loop. */
static void enclose(struct loop_forest *forest, struct search *search, const node_list *nodes)
{
	uint32_t loop = (uint32_t)forest->loops.count - 1;
	VEC_FOR_EACH(node, nodes) {
		uint32_t inner = search->outermost[*node];
		search->outermost[*node] = loop;
		if (inner == NO_INDEX) {
			forest->loop_of[*node] = loop;
			continue;
		}
		while (forest->loops.items[inner].outer != NO_INDEX)
			inner = forest->loops.items[inner].outer;
		if (inner != loop)
			forest->loops.items[inner].outer = loop;
	}
}

/*
 * Compilers also make loops with several entries. Any false edge can feign one of those, so they
 * count only certain edges.
 */
static void add_loop(struct loop_forest *forest, struct search *search, uint32_t header)
{
	search->natural.nodes.count = search->returning.nodes.count = search->cycle.nodes.count = 0;
	add_latches(search, header);
	grow_backwards(search->graph, &search->natural, header, EDGE_GUESSED);
	grow_backwards(search->graph, &search->returning, header, EDGE_CERTAIN);
	close_cycle(search, header);
	if (!search->natural.nodes.count && !search->cycle.nodes.count)
		return;
	VEC_PUSH(&forest->loops, (struct graph_loop){ header, NO_INDEX });
	enclose(forest, search, &search->natural.nodes);
	enclose(forest, search, &search->cycle.nodes);
}

void loop_forest_find(struct loop_forest *out, uint32_t node_count, const flow_edges *edges)
{
	*out = (struct loop_forest){ .loop_of = new_indexes(node_count) };
	if (!node_count)
		return;
	AUTO(graph_free)
	struct graph graph = { node_count,
			       list_neighbours(node_count, edges, false),
			       list_neighbours(node_count, edges, true),
			       .rank = new_indexes(node_count),
			       .lowest_rank = new_indexes(node_count),
			       .dominator = new_indexes(node_count) };
	order_nodes(&graph);
	find_dominators(&graph);
	struct search search = { &graph,
				 { new_indexes(node_count) },
				 { new_indexes(node_count) },
				 { new_indexes(node_count) },
				 new_indexes(node_count) };
	VEC_FOR_EACH(node, &graph.postorder)
		add_loop(out, &search, *node);
	region_free(&search.natural);
	region_free(&search.returning);
	region_free(&search.cycle);
	free(search.outermost);
}

void loop_forest_free(struct loop_forest *forest)
{
	VEC_FREE(&forest->loops);
	free(forest->loop_of);
}
