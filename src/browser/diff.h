/* A comparison in the browser: the table, and two builds of one function side by side. */
#pragma once

#include "browser/browser.h"
#include "render/diff.h"

/* `built_with` made the diff's profiles. All arguments must outlive the view. */
struct view *diff_view_new(const struct diff *diff, const struct diff_style *style,
			   const struct profile_options *built_with);

/* The diff must be as side_by_side_build() needs it. `table` is the index of the event. */
MUST_CHECK struct error *diff_code_view_new(struct view **out, const struct diff *diff,
					    size_t table, const char *name);
