/* One function's listing, with its jumps to follow, and its subtotals. */
#pragma once

#include "browser/annotate.h"

/* With `owns_source`, the view frees it too, unless this fails. */
MUST_CHECK struct error *code_view_new(struct view **out, struct code_source *source,
				       const struct frame *function, bool owns_source);
/* Shows the function over the current view, or says why it cannot. */
void code_view_push(struct browser *browser, struct code_source *source,
		    const struct frame *function);
