#include "render/regions.h"

#include "base/text.h"
#include "render/csv.h"
#include "render/html.h"
#include "render/table.h"
#include "render/units.h"

extern const struct html_page regions_page;

enum {
	BINS_PER_OCTAVE = 8
};

enum column {
	COLUMN_NAME = -1,
	COLUMN_CALLS,
	COLUMN_UNFINISHED,
	COLUMN_WALL,
	COLUMN_SELF,
	COLUMN_CPU,
	COLUMN_P50,
	COLUMN_P99,
	COLUMN_MAX,
	COLUMN_EVENTS /* and one more for each further event */
};

static const struct {
	const char *title, *key;
} columns[COLUMN_EVENTS] = {
	{ "Calls", "calls" },  { "Unfinished", "unfinished" },
	{ "Wall", "wall_ns" }, { "Self", "self_ns" },
	{ "CPU", "cpu_ns" },   { "p50", "p50_ns" },
	{ "p99", "p99_ns" },   { "Max", "max_ns" },
};

struct figure {
	uint64_t value;
	bool is_known;
	bool is_scaled; /* then `scaled` stands for `value` */
	double scaled;
};

static int column_count(const struct regions *regions)
{
	return COLUMN_EVENTS + (int)regions->options->events.count;
}

static const char *column_key(const struct regions *regions, int column)
{
	return column < COLUMN_EVENTS ? columns[column].key
				      : regions->options->events.items[column - COLUMN_EVENTS].name;
}

static struct figure event_figure(const struct regions *regions, const struct region_row *row,
				  size_t event)
{
	bool is_known = region_has_values(row);
	return (struct figure){ row->values[event], is_known,
				is_known && regions->options->events.items[event].scale != 1,
				region_scaled_value(regions, row, event) };
}

static struct figure figure_at(const struct regions *regions, const struct region_row *row,
			       int column)
{
	bool has_calls = row->calls;
	switch (column) {
	case COLUMN_CALLS:
		return (struct figure){ row->calls, true };
	case COLUMN_UNFINISHED:
		return (struct figure){ row->unfinished, true };
	case COLUMN_WALL:
		return (struct figure){ row->wall_ns, has_calls };
	case COLUMN_SELF:
		return (struct figure){ row->self_ns, has_calls };
	case COLUMN_CPU:
		return (struct figure){ row->cpu_ns, has_calls && !regions->options->no_cpu_time };
	case COLUMN_P50:
		return (struct figure){ row->p50_ns, region_has_percentiles(row) };
	case COLUMN_P99:
		return (struct figure){ row->p99_ns, region_has_percentiles(row) };
	case COLUMN_MAX:
		return (struct figure){ row->durations.max, has_calls };
	default:
		return event_figure(regions, row, column - COLUMN_EVENTS);
	}
}

static void add_scaled(struct buffer *out, double value)
{
	if (value >= 1000 && value < 0x1p63)
		units_add_count(out, (uint64_t)(value + 0.5));
	else
		buffer_format(out, "%.4g", value);
}

/* "NAME", or "NAME (UNIT)". */
static char *event_title(const struct takt_event *event)
{
	return event->unit[0] ? xasprintf("%s (%s)", event->name, event->unit)
			      : xstrdup(event->name);
}

static void write_cell(struct buffer *out, const void *context, size_t index, int column)
{
	const struct regions *regions = context;
	const struct region_row *row = &regions->rows.items[index];
	if (column == COLUMN_NAME && row->is_thread) {
		buffer_add_text(out, "  ");
		text_add_printable(out, row->thread.name, strlen(row->thread.name));
		buffer_format(out, ":%u", row->thread.tid);
	} else if (column == COLUMN_NAME) {
		text_add_printable(out, row->name, strlen(row->name));
	} else {
		struct figure figure = figure_at(regions, row, column);
		if (!figure.is_known)
			buffer_add_char(out, '-');
		else if (figure.is_scaled)
			add_scaled(out, figure.scaled);
		else if (column >= COLUMN_WALL && column <= COLUMN_MAX)
			units_add_duration(out, figure.value);
		else
			units_add_count(out, figure.value);
	}
}

static void write_text(struct output *out, const struct regions *regions)
{
	if (!regions->rows.count)
		return;
	struct table table = { .row_count = regions->rows.count,
			       .write_cell = write_cell,
			       .context = regions };
	for (int column = 0; column < COLUMN_EVENTS; column++) {
		if ((column == COLUMN_UNFINISHED && !regions->unfinished) ||
		    (column == COLUMN_CPU && regions->options->no_cpu_time))
			continue;
		table_add_number_column(&table, columns[column].title, column);
	}
	const struct takt_events *events = &regions->options->events;
	char *titles[REGION_MAX_EVENTS];
	for (size_t i = 0; i < events->count; i++) {
		titles[i] = event_title(&events->items[i]);
		table_add_number_column(&table, titles[i], COLUMN_EVENTS + (int)i);
	}
	table_add_text_column(&table, "Region", COLUMN_NAME);
	table_measure(&table);
	buffer_add_text(&out->text, "Regions in a run of ");
	units_add_duration(&out->text, regions->outcome.elapsed_ns);
	buffer_add_text(&out->text, "\n\n");
	table_write_titles(&table, &out->text);
	for (size_t i = 0; i < table.row_count; i++) {
		table_write_row(&table, i, &out->text);
		output_drain(out);
	}
	table_free(&table);
	for (size_t i = 0; i < events->count; i++)
		free(titles[i]);
}

static void write_json_figures(struct json *json, const struct regions *regions,
			       const struct region_row *row, int from, int to)
{
	for (int column = from; column < to; column++) {
		struct figure figure = figure_at(regions, row, column);
		const char *key = column_key(regions, column);
		if (figure.is_scaled)
			json_fraction(json, key, figure.scaled);
		else
			json_maybe_unsigned(json, key, figure.value, figure.is_known);
	}
}

static void write_json_row(struct json *json, const struct regions *regions,
			   const struct region_row *row)
{
	write_json_figures(json, regions, row, 0, COLUMN_EVENTS);
	json_begin_object(json, "counters");
	write_json_figures(json, regions, row, COLUMN_EVENTS, column_count(regions));
	json_end_object(json);
}

static void write_json_histogram(struct json *json, const struct region_row *row)
{
	if (!region_has_percentiles(row)) {
		json_unknown(json, "histogram");
		return;
	}
	json_begin_array(json, "histogram");
	struct histogram_bin bin;
	for (unsigned at = 0; histogram_next_bin(&row->durations, BINS_PER_OCTAVE, &at, &bin);) {
		json_begin_object(json, NULL);
		json_unsigned(json, "from_ns", bin.lowest);
		json_unsigned(json, "to_ns", bin.highest);
		json_unsigned(json, "calls", bin.count);
		json_end_object(json);
	}
	json_end_array(json);
}

/* Returns the row after the region's last thread. */
static size_t write_json_threads(struct json *json, const struct regions *regions, size_t index)
{
	json_begin_array(json, "threads");
	for (; index < regions->rows.count && regions->rows.items[index].is_thread; index++) {
		const struct region_row *row = &regions->rows.items[index];
		json_begin_object(json, NULL);
		json_text(json, "comm", row->thread.name);
		json_unsigned(json, "pid", row->thread.pid);
		json_unsigned(json, "tid", row->thread.tid);
		write_json_row(json, regions, row);
		json_end_object(json);
	}
	json_end_array(json);
	return index;
}

static void write_json_units(struct json *json, const struct takt_events *events)
{
	json_begin_object(json, "units");
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].unit[0])
			json_text(json, events->items[i].name, events->items[i].unit);
	json_end_object(json);
}

static void write_json(struct json *json, const char *key, const struct regions *regions)
{
	const struct region_losses *losses = &regions->outcome.losses;
	json_begin_object(json, key);
	json_unsigned(json, "elapsed_ns", regions->outcome.elapsed_ns);
	json_bool(json, "complete",
		  !losses->is_damaged && !losses->uncounted && !losses->strangers &&
			  !losses->living_threads);
	json_unsigned(json, "dropped", losses->dropped);
	json_unsigned(json, "uncounted", losses->uncounted);
	json_unsigned(json, "stray_ends", losses->stray_ends);
	json_bool(json, "user_only", losses->is_user_only);
	json_text(json, "counter_error", losses->counter_error[0] ? losses->counter_error : NULL);
	json_bool(json, "system_calls", regions->outcome.makes_system_calls);
	write_json_units(json, &regions->options->events);
	json_begin_array(json, "regions");
	for (size_t index = 0; index < regions->rows.count;) {
		const struct region_row *row = &regions->rows.items[index++];
		json_begin_object(json, NULL);
		json_text(json, "name", row->name);
		write_json_row(json, regions, row);
		write_json_histogram(json, row);
		if (regions->per_thread)
			index = write_json_threads(json, regions, index);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_csv(struct output *out, const struct regions *regions)
{
	struct csv csv = { out };
	csv_text(&csv, "name");
	if (regions->per_thread) {
		csv_text(&csv, "comm");
		csv_text(&csv, "tid");
	}
	for (int column = 0; column < COLUMN_EVENTS; column++)
		csv_text(&csv, columns[column].key);
	for (size_t i = 0; i < regions->options->events.count; i++) {
		AUTO_FREE char *title = event_title(&regions->options->events.items[i]);
		csv_text(&csv, title);
	}
	csv_end_line(&csv);
	VEC_FOR_EACH(row, &regions->rows) {
		if (row->is_thread != regions->per_thread)
			continue;
		csv_text(&csv, row->name);
		if (row->is_thread) {
			csv_text(&csv, row->thread.name);
			csv_unsigned(&csv, row->thread.tid);
		}
		for (int column = 0; column < column_count(regions); column++) {
			struct figure figure = figure_at(regions, row, column);
			if (figure.is_scaled)
				buffer_format(csv_begin_cell(&csv), "%.15g", figure.scaled);
			else
				csv_maybe_unsigned(&csv, figure.value, figure.is_known);
		}
		csv_end_line(&csv);
	}
}

void regions_write_html(struct output *out, const struct regions *regions, const char *program,
			struct warnings *gaps)
{
	AUTO_FREE char *title = xasprintf("Regions in %s", program);
	struct json json = html_begin(out, &regions_page, title);
	json_begin_array(&json, "notes");
	for (const char *gap; (gap = warnings_take(gaps));)
		json_text(&json, NULL, gap);
	json_end_array(&json);
	write_json(&json, "result", regions);
	html_end(&json, &regions_page);
}

void regions_write(struct output *out, const struct regions *regions, enum output_format format)
{
	if (format == FORMAT_JSON)
		write_json(&(struct json){ out }, NULL, regions);
	else if (format == FORMAT_CSV)
		write_csv(out, regions);
	else
		write_text(out, regions);
}
