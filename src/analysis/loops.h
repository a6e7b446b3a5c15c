/* The loops of a control-flow graph whose entry is node 0. */
#pragma once

#include "base/memory.h"

#define NO_INDEX UINT32_MAX

enum edge_trust {
	EDGE_CERTAIN,
	EDGE_LIKELY,  /* it may close a loop with one entry, but no other */
	EDGE_GUESSED, /* it may lie in a loop with one entry, but closes none */
};

struct flow_edge {
	uint32_t from, to;
	enum edge_trust trust;
};

typedef VEC(struct flow_edge) flow_edges;

struct graph_loop {
	uint32_t header;
	uint32_t outer; /* or NO_INDEX */
};

struct loop_forest {
	VEC(struct graph_loop) loops; /* inner ones before those around them */
	uint32_t *loop_of;	      /* for each node its innermost loop, or NO_INDEX */
};

/* Of a loop with several entries, the header is the one that a depth-first search meets first. */
void loop_forest_find(struct loop_forest *out, uint32_t node_count, const flow_edges *edges);
void loop_forest_free(struct loop_forest *forest);
