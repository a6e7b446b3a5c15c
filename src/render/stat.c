#include "render/stat.h"

#include <inttypes.h>

#include "base/text.h"
#include "render/units.h"
#include "render/window.h"

enum {
	VALUE_WIDTH = 18,
	UNIT_WIDTH = 4,
	MOST_NAME_WIDTH = 48,
	NS_IN_SECOND = 1000000000,
};

static const char *const state_names[] = {
	[COUNT_VALID] = "counted",
	[COUNT_NOT_COUNTED] = "not counted",
	[COUNT_UNSUPPORTED] = "not supported",
};

static void add_printable(struct buffer *out, const char *text)
{
	text_add_printable(out, text, strlen(text));
}

static bool shows_milliseconds(const struct stat_row *row)
{
	return row->is_time && row->event->attr.type != EVENT_TYPE_OWN;
}

static bool has_scale(const struct stat_row *row)
{
	return !row->is_time && row->event->scale != 0 && row->event->scale != 1;
}

static const char *unit_of(const struct stat_row *row)
{
	if (shows_milliseconds(row))
		return "msec";
	return row->is_time ? "ns" : row->event->unit;
}

static void add_value(struct buffer *out, const struct stat_row *row, bool groups_digits)
{
	if (row->state != COUNT_VALID) {
		buffer_format(out, "<%s>", state_names[row->state]);
	} else if (shows_milliseconds(row) || has_scale(row)) {
		double value =
			(double)row->value.mean * (has_scale(row) ? row->event->scale : 1e-6);
		buffer_format(out, value > 0 && value < 0.01 ? "%.6f" : "%.2f", value);
	} else if (groups_digits) {
		units_add_count(out, stat_mean_rounded(&row->value));
	} else {
		buffer_add_decimal(out, stat_mean_rounded(&row->value), 0, ' ');
	}
}

static void add_seconds(struct buffer *out, uint64_t ns, unsigned width)
{
	buffer_add_decimal(out, ns / NS_IN_SECOND, width, ' ');
	buffer_add_char(out, '.');
	buffer_add_decimal(out, ns % NS_IN_SECOND, 9, '0');
}

/* Never rounded up to all of the time. */
static double counted_percent(const struct stat_row *row)
{
	return MIN(100 * row->counted_share, row->is_scaled ? 99.99 : 100);
}

static void add_spread(struct buffer *out, const struct stat_mean *mean)
{
	if (mean->count > 1)
		buffer_format(out, "  ( +- %5.2f%% )", 100 * stat_mean_spread(mean));
}

static void add_padded(struct buffer *out, const char *text, size_t width)
{
	size_t start = out->size;
	buffer_add_char(out, ' ');
	add_printable(out, text);
	buffer_repeat(out, ' ', width + 1 - MIN(width + 1, window_text_width(out, start)));
}

struct widths {
	size_t unit, name, figure;
};

static void add_text_row(struct buffer *out, const struct stat_row *row, struct widths widths)
{
	if (row->cpu >= 0)
		buffer_format(out, " CPU%-4d", row->cpu);
	size_t start = out->size;
	add_value(out, row, true);
	window_align_right(out, start, VALUE_WIDTH);
	add_padded(out, unit_of(row), widths.unit);
	add_padded(out, row->event->name, widths.name);
	const struct stat_figure *figure = &row->figure;
	if (figure->unit)
		buffer_format(out, figure->is_percentage ? "  # %7.2f%% %-*s" : "  # %8.3f %-*s",
			      figure->value, (int)widths.figure, figure->unit);
	else if (row->is_incomplete)
		buffer_add_text(out, "  (incomplete)");
	else
		buffer_repeat(out, ' ', strlen("  # 1234.678 ") + widths.figure);
	add_spread(out, &row->value);
	if (row->is_scaled)
		buffer_format(out, "  (scaled from %.2f%% of the time)", counted_percent(row));
	while (out->data[out->size - 1] == ' ')
		out->size--;
}

static void add_columns(struct buffer *out, const struct stat_row *row, const char *separator,
			bool is_repeated)
{
	if (row->cpu >= 0)
		buffer_format(out, "CPU%d%s", row->cpu, separator);
	add_value(out, row, false);
	buffer_add_text(out, separator);
	add_printable(out, unit_of(row));
	buffer_add_text(out, separator);
	add_printable(out, row->event->name);
	if (is_repeated)
		buffer_add_text(out, separator);
	if (row->value.count > 1)
		buffer_format(out, "%.2f%%", 100 * stat_mean_spread(&row->value));
	buffer_format(out, "%s%" PRIu64 "%s%.2f%s", separator, stat_mean_rounded(&row->running_ns),
		      separator, counted_percent(row), separator);
	if (row->figure.unit)
		buffer_format(out, "%.3f", row->figure.value);
	buffer_format(out, "%s%s", separator, row->is_incomplete ? "incomplete" : row->figure.unit ?: "");
}

/* `end_ns` is 0 for a total. */
static void write_lines(const struct stat_writer *writer, const struct stat_table *table,
			uint64_t end_ns)
{
	struct buffer *out = &writer->out->text;
	struct widths widths = { UNIT_WIDTH };
	VEC_FOR_EACH(row, &table->rows) {
		widths.unit = MAX(widths.unit, strlen(unit_of(row)));
		widths.name = MAX(widths.name, strnlen(row->event->name, MOST_NAME_WIDTH));
		widths.figure = MAX(widths.figure, row->figure.unit ? strlen(row->figure.unit) : 0);
	}
	VEC_FOR_EACH(row, &table->rows) {
		if (end_ns)
			add_seconds(out, end_ns, writer->format == FORMAT_CSV ? 0 : 6);
		if (writer->format == FORMAT_CSV) {
			buffer_add_text(out, end_ns ? writer->separator : "");
			add_columns(out, row, writer->separator, table->elapsed_ns.count > 1);
		} else {
			add_text_row(out, row, widths);
		}
		buffer_add_char(out, '\n');
		output_drain(writer->out);
	}
}

static void write_json_row(struct json *json, const struct stat_row *row)
{
	double scale = has_scale(row) ? row->event->scale : 1;
	bool is_valid = row->state == COUNT_VALID;
	json_begin_object(json, NULL);
	json_text(json, "name", row->event->name);
	if (row->cpu >= 0)
		json_signed(json, "cpu", row->cpu);
	if (is_valid && has_scale(row))
		json_fraction(json, "value", (double)row->value.mean * scale);
	else
		json_maybe_unsigned(json, "value", stat_mean_rounded(&row->value), is_valid);
	json_text(json, "unit", row->is_time ? "ns" : row->event->unit);
	json_unsigned(json, "enabled_ns", stat_mean_rounded(&row->enabled_ns));
	json_unsigned(json, "running_ns", stat_mean_rounded(&row->running_ns));
	json_text(json, "state", state_names[row->state]);
	json_bool(json, "scaled", row->is_scaled);
	json_bool(json, "complete", !row->is_incomplete);
	if (row->enabled_ns.count > 1) {
		json_fraction(json, "stddev", stat_mean_deviation(&row->value) * scale);
		json_fraction(json, "spread", stat_mean_spread(&row->value));
	}
	if (row->figure.unit) {
		json_fraction(json, "metric", row->figure.value);
		AUTO_FREE char *unit =
			xasprintf("%s%s", row->figure.is_percentage ? "% " : "", row->figure.unit);
		json_text(json, "metric_unit", unit);
	}
	json_end_object(json);
}

static void write_json_counts(struct json *json, const struct stat_table *table)
{
	json_unsigned(json, "elapsed_ns", stat_mean_rounded(&table->elapsed_ns));
	json_begin_array(json, "events");
	VEC_FOR_EACH(row, &table->rows)
		write_json_row(json, row);
	json_end_array(json);
}

static struct json *begin_json(struct stat_writer *writer)
{
	if (!writer->json.out) {
		writer->json.out = writer->out;
		json_begin_object(&writer->json, NULL);
	}
	return &writer->json;
}

void stat_write_interval(struct stat_writer *writer, const struct stat_table *table,
			 uint64_t end_ns)
{
	if (writer->format == FORMAT_JSON) {
		struct json *json = begin_json(writer);
		if (!writer->has_intervals)
			json_begin_array(json, "intervals");
		json_begin_object(json, NULL);
		json_unsigned(json, "time_ns", end_ns);
		write_json_counts(json, table);
		json_end_object(json);
	} else {
		write_lines(writer, table, end_ns);
	}
	writer->has_intervals = true;
}

static void write_json_total(struct stat_writer *writer, const struct stat_table *table,
			     struct warnings *notes)
{
	struct json *json = begin_json(writer);
	if (writer->has_intervals)
		json_end_array(json);
	write_json_counts(json, table);
	json_unsigned(json, "runs", table->elapsed_ns.count);
	json_fraction(json, "elapsed_spread", stat_mean_spread(&table->elapsed_ns));
	json_maybe_unsigned(json, "user_ns", stat_mean_rounded(&table->user_ns),
			    table->user_ns.count);
	json_maybe_unsigned(json, "system_ns", stat_mean_rounded(&table->system_ns),
			    table->system_ns.count);
	json_begin_array(json, "notes");
	for (const char *note; notes && (note = warnings_take(notes));)
		json_text(json, NULL, note);
	json_end_array(json);
	json_end_object(json);
}

static void add_time(struct buffer *out, const struct stat_mean *mean, const char *label)
{
	if (!mean->count)
		return;
	add_seconds(out, stat_mean_rounded(mean), 8);
	buffer_format(out, " seconds %-*s", mean->count > 1 ? 12 : 0, label);
	add_spread(out, mean);
	buffer_add_char(out, '\n');
}

static void write_text_total(const struct stat_writer *writer, const struct stat_table *table,
			     const char *subject)
{
	struct buffer *out = &writer->out->text;
	buffer_add_text(out, "\n Counts for ");
	add_printable(out, subject);
	if (table->elapsed_ns.count > 1)
		buffer_format(out, " (mean of %" PRIu64 " runs)", table->elapsed_ns.count);
	buffer_add_text(out, ":\n\n");
	write_lines(writer, table, 0);
	buffer_add_char(out, '\n');
	add_time(out, &table->elapsed_ns, "time elapsed");
	add_time(out, &table->user_ns, "user");
	add_time(out, &table->system_ns, "sys");
	buffer_add_char(out, '\n');
}

void stat_write_total(struct stat_writer *writer, const struct stat_table *table,
		      const char *subject, struct warnings *notes)
{
	if (writer->format == FORMAT_JSON)
		write_json_total(writer, table, notes);
	else if (writer->format == FORMAT_TEXT)
		write_text_total(writer, table, subject);
	else if (!writer->has_intervals)
		write_lines(writer, table, 0);
}

void stat_write_comments(struct stat_writer *writer, struct warnings *notes)
{
	struct buffer *out = &writer->out->text;
	for (const char *line; (line = warnings_take(notes));) {
		while (*line) {
			size_t length = strcspn(line, "\n");
			buffer_add_text(out, "# ");
			text_add_printable(out, line, length);
			buffer_add_char(out, '\n');
			line += length + (line[length] != 0);
		}
	}
}
