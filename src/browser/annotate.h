/* Annotated code in the browser: the functions that have samples, and the listing of each. */
#pragma once

#include "browser/browser.h"
#include "render/annotate.h"

/*
 * The code of a frame's function, open at the hottest instruction of `event`, an index into a
 * profile's events. An inlined frame means the real function in which it takes most of that event.
 * Reads the recording again; `replay` must outlive the view. Returns NULL and sets `error` if the
 * code is not at hand.
 */
struct view *annotate_view_for(const struct replay *replay, const struct sample_filter *filter,
			       size_t event, const struct frame *frame, struct error **error);

/* What views of code are made from. Each starts with the settings that were chosen last. */
struct code_source {
	struct annotate_style style;
	enum code_syntax syntax;
	size_t event; /* the one that says which instructions are hottest */
	struct profile profile;
	struct function_choice choice;
};

/* Fills in the last two members. */
MUST_CHECK struct error *code_source_read(struct code_source *source, const struct replay *replay,
					  const struct sample_filter *filter, double min_percent);
void code_source_free(struct code_source *source);

/*
 * A list of the functions, or with a `name` that only one has, its code. NULL if there is nothing
 * to show. `source` must outlive the view.
 */
struct view *annotate_view_of_functions(struct code_source *source, const char *name);
