/* The scheduler's delays as text, JSON, CSV or a page. */
#pragma once

#include "analysis/latency.h"
#include "render/json.h"
#include "render/window.h"

struct latency_style {
	struct window window;
	bool with_histograms;
	const char *histogram_of; /* a row's name; NULL for the total and, in JSON, every row */
};

static inline bool latency_row_is_named(const struct latency_row *row, const char *name)
{
	return row->comm && strcmp(row->comm, name) == 0;
}

void latency_write_text(struct output *out, const struct latency *latency,
			const struct latency_style *style);
/* Writes one object, under `key`. */
void latency_write_json(struct json *json, const char *key, const struct latency *latency,
			const struct latency_style *style);
void latency_write_csv(struct output *out, const struct latency *latency);
void latency_write_html(struct output *out, const struct latency *latency,
			const struct latency_options *options, const char *recording_name);

/* Says how far to trust the delays, in one line. */
void latency_write_trust(struct buffer *out, const struct latency *latency);
