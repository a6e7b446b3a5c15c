/* Which functions to annotate. */
#pragma once

#include "analysis/annotation.h"

struct chosen_function {
	frame_id id;
	const struct frame *frame;
	struct cost *costs; /* one for each of the profile's events */
	double share;	    /* its largest, of any event's period */
};

/* All zeros is empty. */
struct function_choice {
	const struct profile *profile;
	VEC(struct chosen_function) functions; /* hottest first */
	struct arena storage;
	struct entry_index entries;
};

/* Ranks the sampled functions that have at least `min_percent` of some event. */
void annotate_choose(struct function_choice *out, const struct profile *profile,
		     double min_percent);
void function_choice_free(struct function_choice *choice);

/* annotation_build(), which also says why for samples that lie in no known function. */
MUST_CHECK struct error *annotate_function(struct annotation *out,
					   const struct function_choice *choice,
					   const struct chosen_function *function,
					   const struct annotation_options *options);

/* For a sample filter: the frame is the function `name`, or a clone or a version of it. */
bool annotate_is_named(const struct frame *frame, const void *name);

/* The error for a name that none of the chosen functions has. It offers the nearest. */
NEVER_NULL struct error *annotate_explain_name(const struct function_choice *choice,
					       const char *name);

/* The CPU runs on between such an event and its sample, for a number of instructions. */
bool annotate_has_skid(const struct event_profile *source);
