/* The natural loops of a control-flow graph whose entry is node 0. */
#pragma once

#include "base/memory.h"

#define NO_INDEX UINT32_MAX

struct flow_edge {
	uint32_t from, to;
};

typedef VEC(struct flow_edge) flow_edges;

struct natural_loop {
	uint32_t header;
	uint32_t outer; /* or NO_INDEX */
};

struct loop_forest {
	VEC(struct natural_loop) loops; /* inner ones before those around them */
	uint32_t *loop_of;		/* for each node its innermost loop, or NO_INDEX */
};

/* A cycle that can be entered at two places is no natural loop, and is not found. */
void loop_forest_find(struct loop_forest *out, uint32_t node_count, const flow_edges *edges);
void loop_forest_free(struct loop_forest *forest);
