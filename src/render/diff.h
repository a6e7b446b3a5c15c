/* A comparison of two recordings as text, JSON or CSV. */
#pragma once

#include "analysis/diff.h"
#include "render/json.h"
#include "render/sheet.h"
#include "render/table.h"
#include "render/window.h"

/* For text. */
struct diff_style {
	bool with_samples, with_period;
	bool only_rows;
	bool with_marks; /* in place of the words for verdicts */
	struct window window;
};

void diff_write_text(struct output *out, const struct diff *diff, const struct diff_style *style);
void diff_write_json(struct output *out, const struct diff *diff);
/* Adds the event's name, both totals and their change to an open object. */
void diff_write_totals_json(struct json *json, const struct diff *diff,
			    const struct diff_table *table);
void diff_write_csv(struct output *out, const struct diff *diff);

/* What a text table's cells are written from. */
struct diff_cells {
	const struct diff *diff;
	const struct diff_table *table;
	struct buffer *scratch;
};

/* Gives `text` its columns and cells. `cells` must outlive it. */
void diff_fill_table(struct table *text, const struct diff_cells *cells,
		     const struct diff_style *style);
/* The lines around the tables: the totals, and how far to trust each recording. */
void diff_write_about(struct buffer *out, const struct diff *diff, const struct diff_style *style);
/* "Total cpu-clock: +1.20 s (+20.0%, 1.20x), significant" */
void diff_write_total_change(struct buffer *out, const struct diff_table *table);

/* Time if the event tells it on both sides, and otherwise a count. */
void diff_write_amount(struct buffer *out, const struct diff_table *table, enum diff_side side,
		       uint64_t period);
/* "+1.20 ms", or for an event that is no clock "-1,200". */
void diff_write_delta(struct buffer *out, const struct diff_table *table, uint64_t before,
		      uint64_t after);
/* "2.00x", "new" or "gone". */
void diff_write_ratio(struct buffer *out, uint64_t before, uint64_t after);

static inline const char *diff_verdict_name(enum diff_verdict verdict)
{
	if (verdict == VERDICT_NOISE)
		return "noise";
	return verdict == VERDICT_UNSURE ? "unsure" : "significant";
}

static inline char diff_verdict_mark(enum diff_verdict verdict)
{
	static const char marks[] = {
		[VERDICT_NOISE] = ' ', [VERDICT_UNSURE] = '?', [VERDICT_SIGNIFICANT] = '*'
	};
	return marks[verdict];
}

static inline enum tone diff_tone(enum diff_verdict verdict, bool has_grown)
{
	if (verdict != VERDICT_SIGNIFICANT)
		return TONE_PLAIN;
	return has_grown ? TONE_HOT : TONE_BETTER;
}
