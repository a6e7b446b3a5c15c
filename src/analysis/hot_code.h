/* The hottest functions, annotated, as far as they fit a page that is sent to others. */
#pragma once

#include "analysis/annotate.h"

struct hot_function {
	const struct chosen_function *chosen;
	struct annotation annotation;
	struct error *absence; /* why it has no code, or NULL */
};

/* All zeros is empty. It must not move. */
struct hot_code {
	struct profile profile;
	struct function_choice choice;
	VEC(struct hot_function) functions; /* hottest first */
};

/*
 * `whole` was built with `filter`, and says which functions are hot. Source files are read only
 * `with_source`. Kernel code, which holds its addresses, is left out.
 */
MUST_CHECK struct error *hot_code_build(struct hot_code *out, const struct profile *whole,
					const struct sample_filter *filter, bool with_source);
void hot_code_free(struct hot_code *code);

/* Whether a page shows this instruction: those of blocks without samples are only counted. */
bool hot_code_shows(const struct annotation *annotation,
		    const struct annotated_instruction *instruction);
