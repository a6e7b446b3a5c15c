/* The report for programs to read: JSON and CSV. */
#include "render/about.h"
#include "render/csv.h"
#include "render/report.h"

struct key_value report_key_value(const struct report *report, const struct report_row *row,
				  enum sort_key key)
{
	const struct profile_task *task = &report->tasks.items[row->task].id;
	switch (key) {
	case SORT_COMM:
		return (struct key_value){ task->comm, NO_ID };
	case SORT_PID:
	case SORT_TID:
		return (struct key_value){ NULL, task->tid };
	case SORT_TGID:
		return (struct key_value){ NULL, task->pid };
	case SORT_CPU:
		return (struct key_value){ NULL, task->cpu };
	case SORT_DSO:
		return (struct key_value){ frame_dso(frame_table_at(report->frames, row->frame)),
					   NO_ID };
	case SORT_SRCLINE:
		return (struct key_value){ frame_table_at(report->frames, row->frame)->srcline,
					   NO_ID };
	default:
		return (struct key_value){ row->symbol, NO_ID };
	}
}

/* The row's function if only an address identifies it, and otherwise NULL. */
static const struct function *nameless_function(const struct report *report,
						const struct report_row *row)
{
	if (row->symbol || !sort_keys_have(&report->options.keys, SORT_SYMBOL))
		return NULL;
	const struct frame *frame = frame_table_at(report->frames, row->frame);
	return frame->has_function ? &frame->function : NULL;
}

static bool is_inlined(const struct report *report, const struct report_row *row)
{
	return frame_is_inlined(frame_table_at(report->frames, row->frame));
}

/* A list and not nested objects, because JSON readers refuse the depth of real stacks. */
static void write_tree_json(struct json *json, const struct report *report,
			    const struct call_tree *tree)
{
	json_begin_array(json, "call_graph");
	VEC_FOR_EACH(node, &tree->nodes) {
		const struct frame *frame = frame_table_at(report->frames, node->frame);
		const char *symbol = frame_symbol(frame);
		json_begin_object(json, NULL);
		json_unsigned(json, "depth", node->depth);
		json_text(json, "dso", frame_dso(frame));
		json_text(json, "symbol", symbol);
		if (!symbol && frame->has_function)
			json_hex(json, "address", frame->function.address);
		if (frame_is_inlined(frame))
			json_bool(json, "inlined", true);
		if (frame->is_truncation)
			json_bool(json, "truncated", true);
		if (sort_keys_have(&report->options.keys, SORT_SRCLINE))
			json_text(json, "srcline", frame->srcline);
		json_unsigned(json, "samples", node->samples);
		json_unsigned(json, "period", node->period);
		json_unsigned(json, "end_samples", node->end_samples);
		json_unsigned(json, "end_period", node->end_period);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_row_json(struct json *json, const struct report_table *table,
			   const struct report_row *row)
{
	const struct sort_keys *keys = &table->report->options.keys;
	for (size_t i = 0; i < keys->count; i++) {
		struct key_value value = report_key_value(table->report, row, keys->items[i]);
		if (value.id != NO_ID)
			json_unsigned(json, sort_key_name(keys->items[i]), value.id);
		else
			json_text(json, sort_key_name(keys->items[i]), value.name);
	}
	const struct function *nameless = nameless_function(table->report, row);
	if (nameless)
		json_hex(json, "address", nameless->address);
	if (sort_keys_have(keys, SORT_SYMBOL) && is_inlined(table->report, row))
		json_bool(json, "inlined", true);
	json_unsigned(json, "samples", row->samples);
	json_unsigned(json, "period", row->period);
	json_maybe_unsigned(json, "children_period", row->total_period, table->has_children);
}

static void write_table_json(struct json *json, const struct report_table *table,
			     const struct call_style *calls)
{
	const struct event_profile *source = table->source;
	json_begin_object(json, NULL);
	json_text(json, "name", source->event->name);
	json_unsigned(json, "samples", source->samples);
	json_unsigned(json, "period", source->period);
	json_unsigned(json, "unfiltered_samples", source->unfiltered_samples);
	json_unsigned(json, "unfiltered_period", source->unfiltered_period);
	json_maybe_unsigned(json, "time_ns", period_to_ns(source, source->period),
			    source->time_basis != TIME_UNKNOWN);
	json_bool(json, "time_is_estimate", source->time_basis == TIME_ESTIMATED);

	AUTO(call_index_free) struct call_index index = { 0 };
	AUTO(call_tree_free) struct call_tree tree = { 0 };
	calls_index_table(&index, table, calls);
	json_begin_array(json, "rows");
	for (size_t row = 0; row < table->rows.count; row++) {
		json_begin_object(json, NULL);
		write_row_json(json, table, &table->rows.items[row]);
		if (calls->layout != LAYOUT_NONE) {
			call_tree_build(&tree, &index, row);
			write_tree_json(json, table->report, &tree);
		}
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void report_write_json(struct output *out, const struct report *report,
		       const struct report_style *style)
{
	const struct profile *profile = report->profile;
	struct json json = { out };
	json_begin_object(&json, NULL);
	if (style->with_header)
		header_write_json(&json, profile->replay->recording);
	json_maybe_unsigned(&json, "duration_ns", profile->duration_ns, profile->duration_ns > 0);
	quality_write_json(&json, &profile->quality);
	json_begin_array(&json, "events");
	VEC_FOR_EACH(table, &report->tables)
		write_table_json(&json, table, &style->calls);
	json_end_array(&json);
	json_end_object(&json);
}

static void write_row_csv(struct csv *csv, const struct report_table *table,
			  const struct report_row *row)
{
	const struct sort_keys *keys = &table->report->options.keys;
	const struct event_profile *source = table->source;
	csv_text(csv, source->event->name);
	for (size_t i = 0; i < keys->count; i++) {
		struct key_value value = report_key_value(table->report, row, keys->items[i]);
		if (value.id != NO_ID)
			csv_unsigned(csv, value.id);
		else
			csv_text(csv, value.name);
	}
	if (sort_keys_have(keys, SORT_SYMBOL)) {
		const struct function *nameless = nameless_function(table->report, row);
		struct buffer *cell = csv_begin_cell(csv);
		if (nameless) {
			buffer_add_text(cell, "0x");
			buffer_add_hex(cell, nameless->address, 0, '0');
		}
	}
	csv_unsigned(csv, row->samples);
	csv_unsigned(csv, row->period);
	csv_maybe_unsigned(csv, row->total_period, table->has_children);
	uint64_t ns = period_to_ns(source, row->period);
	csv_maybe_unsigned(csv, ns, source->time_basis == TIME_MEASURED);
	csv_maybe_unsigned(csv, ns, source->time_basis == TIME_ESTIMATED);
	if (sort_keys_have(keys, SORT_SYMBOL))
		csv_unsigned(csv, is_inlined(table->report, row));
	csv_end_line(csv);
}

void report_write_csv(struct output *out, const struct report *report)
{
	static const char *const figures[] = { "samples", "period", "children_period", "time_ns",
					       "estimated_time_ns" };
	const struct sort_keys *keys = &report->options.keys;
	struct csv csv = { out };
	csv_text(&csv, "event");
	for (size_t i = 0; i < keys->count; i++)
		csv_text(&csv, sort_key_name(keys->items[i]));
	if (sort_keys_have(keys, SORT_SYMBOL))
		csv_text(&csv, "address");
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		csv_text(&csv, figures[i]);
	if (sort_keys_have(keys, SORT_SYMBOL))
		csv_text(&csv, "inlined");
	csv_end_line(&csv);
	VEC_FOR_EACH(table, &report->tables)
		VEC_FOR_EACH(row, &table->rows)
			write_row_csv(&csv, table, row);
}
