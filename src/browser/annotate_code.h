/* One function's listing, with its jumps to follow, and its subtotals. */
#pragma once

#include "browser/annotate.h"

/* Opens at the hottest instruction. `source` must outlive the view. */
MUST_CHECK struct error *code_view_new(struct view **out, struct code_source *source,
				       const struct frame *function);
/* Shows the function over the current view, or says why it cannot. */
void code_view_push(struct browser *browser, struct code_source *source,
		    const struct frame *function);
