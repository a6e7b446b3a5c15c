/* A report as text, JSON or CSV. */
#pragma once

#include "render/calls_text.h"
#include "render/window.h"

struct report_style {
	struct call_style calls;
	bool with_header; /* the recording's */

	/* For text. */
	bool with_samples, with_period;
	bool only_rows;
	struct window window;
};

/* How many rows each event's table may have for the text to fit the window; 0 for all. */
size_t report_rows_that_fit(const struct profile *profile, const struct report_style *style);

void report_write_text(struct output *out, const struct report *report,
		       const struct report_style *style);
void report_write_json(struct output *out, const struct report *report,
		       const struct report_style *style);
void report_write_csv(struct output *out, const struct report *report);

/* Parts of the text, each without a line end. */
void report_write_summary(struct buffer *out, const struct profile *profile,
			  const struct event_profile *source);
void report_write_key(struct buffer *out, const struct report *report, const struct report_row *row,
		      enum sort_key key);
const char *report_key_title(enum sort_key key);

/* A row's value for one key: a name or an id. It is not known if these are NULL and NO_ID. */
struct key_value {
	const char *name;
	uint32_t id;
};

struct key_value report_key_value(const struct report *report, const struct report_row *row,
				  enum sort_key key);
