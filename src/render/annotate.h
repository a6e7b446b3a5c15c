/* Annotated functions as text, JSON or CSV, written one at a time. */
#pragma once

#include "analysis/annotate.h"
#include "render/json.h"
#include "render/window.h"

/* What a share is a share of. */
struct percent_type {
	bool is_global; /* the whole recording, not the function */
	bool of_samples;
};

/* For text. */
struct annotate_style {
	struct percent_type percent;
	bool with_samples, with_period; /* in place of the share */
	bool with_source, full_paths, unfold;
	bool in_color, in_unicode;
	struct window window;
};

/* Set the first four and leave the rest zero. */
struct annotate_writer {
	struct output *out;
	enum output_format format;
	const struct annotate_style *style;
	const struct profile *profile;
	struct json json;
};

struct unavailable_function {
	const struct chosen_function *function;
	struct error *reason;
};

/* What was not shown. */
struct annotate_gaps {
	VEC(struct unavailable_function) unavailable;
	size_t left_out; /* colder functions */
};

void annotate_write_start(struct annotate_writer *writer);
void annotate_write_function(struct annotate_writer *writer, const struct annotation *annotation);
void annotate_write_end(struct annotate_writer *writer, const struct annotate_gaps *gaps);
