/* A comparison for programs to read: JSON and CSV. */
#include <math.h>

#include "analysis/report.h"
#include "render/about.h"
#include "render/csv.h"
#include "render/diff.h"

static const char *dso_of(const struct diff *diff, const struct diff_row *row, enum diff_side side)
{
	return frame_dso(matching_frame(&diff->matching, row->function, side));
}

static uint64_t address_of(const struct diff *diff, const struct diff_row *row)
{
	return matching_frame(&diff->matching, row->function, SIDE_AFTER)->function.address;
}

static int64_t delta_of(const struct diff_row *row)
{
	return diff_delta(row->amounts[SIDE_BEFORE].period, row->amounts[SIDE_AFTER].period);
}

static void write_verdict(struct json *json, enum diff_verdict verdict)
{
	json_bool(json, "significant", verdict == VERDICT_SIGNIFICANT);
	json_text(json, "verdict", diff_verdict_name(verdict));
}

static void write_side_json(struct json *json, const char *key, const struct profile *profile,
			    const struct event_profile *source)
{
	json_begin_object(json, key);
	json_text(json, "file", profile->replay->recording->name);
	json_unsigned(json, "samples", source->samples);
	json_unsigned(json, "period", source->period);
	json_maybe_unsigned(json, "time_ns", period_to_ns(source, source->period),
			    source->time_basis != TIME_UNKNOWN);
	json_bool(json, "time_is_estimate", source->time_basis == TIME_ESTIMATED);
	json_maybe_unsigned(json, "duration_ns", profile->duration_ns, profile->duration_ns > 0);
	quality_write_json(json, &profile->quality);
	json_end_object(json);
}

static void write_row_json(struct json *json, const struct diff *diff,
			   const struct diff_table *table, const struct diff_row *row)
{
	const struct matched_function *function = &diff->matching.functions.items[row->function];
	json_begin_object(json, NULL);
	json_text(json, "symbol", function->symbol);
	json_text(json, "dso", dso_of(diff, row, SIDE_AFTER));
	json_text(json, "before_dso",
		  function->frame[SIDE_BEFORE] == NO_ID ? NULL : dso_of(diff, row, SIDE_BEFORE));
	if (function->has_address)
		json_hex(json, "address", address_of(diff, row));
	json_unsigned(json, "before", row->amounts[SIDE_BEFORE].period);
	json_unsigned(json, "after", row->amounts[SIDE_AFTER].period);
	json_signed(json, "delta", delta_of(row));
	json_unsigned(json, "before_samples", row->amounts[SIDE_BEFORE].samples);
	json_unsigned(json, "after_samples", row->amounts[SIDE_AFTER].samples);
	if (diff->options.as_shares) {
		json_fraction(json, "before_share", diff_share(table, row, SIDE_BEFORE));
		json_fraction(json, "after_share", diff_share(table, row, SIDE_AFTER));
	}
	write_verdict(json, row->verdict);
	json_end_object(json);
}

void diff_write_totals_json(struct json *json, const struct diff *diff,
			    const struct diff_table *table)
{
	json_text(json, "event", table->source[SIDE_AFTER]->event->name);
	FOR_EACH_SIDE(side)
		write_side_json(json, side == SIDE_BEFORE ? "before" : "after", diff->profile[side],
				table->source[side]);
	json_signed(
		json, "delta",
		diff_delta(table->source[SIDE_BEFORE]->period, table->source[SIDE_AFTER]->period));
	write_verdict(json, table->verdict);
}

static void write_table_json(struct json *json, const struct diff *diff,
			     const struct diff_table *table)
{
	diff_write_totals_json(json, diff, table);
	json_begin_array(json, "rows");
	VEC_FOR_EACH(row, &table->rows)
		write_row_json(json, diff, table, row);
	json_end_array(json);
}

void diff_write_json(struct output *out, const struct diff *diff)
{
	struct json json = { out };
	json_begin_object(&json, NULL);
	write_table_json(&json, diff, diff->tables.items);
	json_begin_array(&json, "other_events");
	for (size_t i = 1; i < diff->tables.count; i++) {
		json_begin_object(&json, NULL);
		write_table_json(&json, diff, &diff->tables.items[i]);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void write_row_csv(struct csv *csv, const struct diff *diff, const struct diff_table *table,
			  const struct diff_row *row)
{
	const struct matched_function *function = &diff->matching.functions.items[row->function];
	csv_text(csv, table->source[SIDE_AFTER]->event->name);
	csv_text(csv, dso_of(diff, row, SIDE_AFTER));
	csv_text(csv, function->symbol);
	struct buffer *cell = csv_begin_cell(csv);
	if (function->has_address)
		buffer_format(cell, "0x%jx", (uintmax_t)address_of(diff, row));
	FOR_EACH_SIDE(side)
		csv_unsigned(csv, row->amounts[side].period);
	buffer_format(csv_begin_cell(csv), "%jd", (intmax_t)delta_of(row));
	FOR_EACH_SIDE(side)
		csv_unsigned(csv, row->amounts[side].samples);
	csv_text(csv, row->verdict == VERDICT_SIGNIFICANT ? "true" : "false");
	csv_text(csv, diff_verdict_name(row->verdict));
	for (int side = 0; side < SIDES && diff->options.as_shares; side++) {
		double share = diff_share(table, row, side);
		cell = csv_begin_cell(csv);
		if (!isnan(share))
			buffer_format(cell, "%.9f", share);
	}
	csv_end_line(csv);
}

void diff_write_csv(struct output *out, const struct diff *diff)
{
	struct csv csv = { out };
	buffer_add_text(&out->text, "event,dso,symbol,address,before,after,delta,before_samples,"
				    "after_samples,significant,verdict");
	if (diff->options.as_shares)
		buffer_add_text(&out->text, ",before_share,after_share");
	csv_end_line(&csv);
	VEC_FOR_EACH(table, &diff->tables)
		VEC_FOR_EACH(row, &table->rows)
			write_row_csv(&csv, diff, table, row);
}
