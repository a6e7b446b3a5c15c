/* A row's call chains as text. */
#pragma once

#include "analysis/call_tree.h"
#include "render/cells.h"
#include "render/output.h"

enum call_layout {
	LAYOUT_NONE,
	LAYOUT_GRAPH,
	LAYOUT_FRACTAL,
	LAYOUT_FLAT,
	LAYOUT_FOLDED,
};

enum call_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

struct call_style {
	enum call_layout layout;
	enum call_value value;
	enum call_direction direction;
	double min_percent;
	uint32_t limit; /* branches of a node, or chains of a row; 0 for all */
};

/* Indexes all of a table's rows for this style, or none if there is nothing to show. */
void calls_index_table(struct call_index *out, const struct report_table *table,
		       const struct call_style *style);

/* `tree` is room to work in. Lines are cut at `max_width`, unless that is 0. */
void calls_write_text(struct output *out, const struct call_index *index, size_t row,
		      const struct call_style *style, unsigned max_width, struct call_tree *tree);
