/* Annotated code in the browser: the functions that have samples, and the listing of each. */
#pragma once

#include "browser/browser.h"
#include "render/annotate.h"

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
