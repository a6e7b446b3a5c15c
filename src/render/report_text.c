#include "render/about.h"
#include "render/report.h"
#include "render/table.h"
#include "render/units.h"

/* The ids below these are sort keys. */
enum column {
	COLUMN_TOTAL_SHARE = SORT_KEY_COUNT,
	COLUMN_TOTAL_TIME,
	COLUMN_SHARE,
	COLUMN_TIME,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
};

enum {
	/* A blank line, the titles, the note on rows left out, and a blank line. */
	LINES_AROUND_ROWS = 4,
	PROMPT_LINES = 2,
	FEWEST_ROWS = 3,
};

void report_write_key(struct buffer *out, const struct report *report, const struct report_row *row,
		      enum sort_key key)
{
	struct key_value value = report_key_value(report, row, key);
	if (value.id != NO_ID) {
		const struct report_task *task = &report->tasks.items[row->task];
		const char *name = key == SORT_TGID ? task->process_name : task->thread_name;
		buffer_add_decimal(out, value.id, 0, ' ');
		if (name && key != SORT_CPU) {
			buffer_add_char(out, ':');
			name_write_text(out, name);
		}
	} else if (key == SORT_SYMBOL) {
		frame_write_text(out, frame_table_at(report->frames, row->frame));
	} else if (key == SORT_SRCLINE) {
		name_write_text(out,
				frame_short_srcline(frame_table_at(report->frames, row->frame)));
	} else {
		name_write_text(out, value.name);
	}
}

static void write_cell(struct buffer *out, const void *context, size_t number, int column)
{
	const struct report_table *table = context;
	const struct report_row *row = &table->rows.items[number];
	switch (column) {
	case COLUMN_TOTAL_SHARE:
		units_add_share(out, row->total_period, table->whole_period);
		break;
	case COLUMN_TOTAL_TIME:
		period_write_time(out, table->source, row->total_period);
		break;
	case COLUMN_SHARE:
		units_add_share(out, row->period, table->whole_period);
		break;
	case COLUMN_TIME:
		period_write_time(out, table->source, row->period);
		break;
	case COLUMN_SAMPLES:
		buffer_add_decimal(out, row->samples, 0, ' ');
		break;
	case COLUMN_PERIOD:
		buffer_add_decimal(out, row->period, 0, ' ');
		break;
	default:
		report_write_key(out, table->report, row, (enum sort_key)column);
	}
}

const char *report_key_title(enum sort_key key)
{
	static const char *const key_titles[SORT_KEY_COUNT] = {
		[SORT_COMM] = "Command",  [SORT_PID] = "Thread",   [SORT_TID] = "Thread",
		[SORT_TGID] = "Process",  [SORT_CPU] = "CPU",	   [SORT_DSO] = "Binary",
		[SORT_SYMBOL] = "Symbol", [SORT_SRCLINE] = "Line",
	};
	return key_titles[key];
}

static void add_columns(struct table *text, const struct report_table *table,
			const struct report_style *style)
{
	bool has_time = table->source->time_basis != TIME_UNKNOWN;
	if (table->has_children)
		table_add_number_column(text, "Total", COLUMN_TOTAL_SHARE);
	if (table->has_children && has_time)
		table_add_number_column(text, "Time", COLUMN_TOTAL_TIME);
	table_add_number_column(text, "Self", COLUMN_SHARE);
	if (has_time)
		table_add_number_column(text, "Time", COLUMN_TIME);
	if (style->with_samples)
		table_add_number_column(text, "Samples", COLUMN_SAMPLES);
	if (style->with_period)
		table_add_number_column(text, "Period", COLUMN_PERIOD);
	const struct sort_keys *keys = &table->report->options.keys;
	for (size_t i = 0; i < keys->count; i++)
		table_add_text_column(text, report_key_title(keys->items[i]), (int)keys->items[i]);
}

void report_write_summary(struct buffer *out, const struct profile *profile,
			  const struct event_profile *source)
{
	name_write_text(out, source->event->name);
	buffer_add_text(out, ": ");
	if (source->samples != source->unfiltered_samples) {
		units_add_count(out, source->samples);
		buffer_add_text(out, " of ");
	}
	units_add_counted(out, source->unfiltered_samples, "sample");
	if (source->samples && source->time_basis != TIME_MEASURED) {
		buffer_add_text(out, ", ");
		units_add_counted(out, source->period, "event");
	}
	if (source->samples && source->time_basis != TIME_UNKNOWN) {
		buffer_add_text(out, ", ");
		period_write_time(out, source, source->period);
		buffer_add_text(out, source->time_basis == TIME_ESTIMATED ? " CPU time (estimated)"
									  : " CPU time");
	}
	if (source->samples && profile->duration_ns) {
		buffer_add_text(out, ", ");
		units_add_duration(out, profile->duration_ns);
		buffer_add_text(out, " wall time");
	}
}

static void write_summary(struct buffer *out, const struct profile *profile,
			  const struct event_profile *source, const struct report_style *style)
{
	size_t start = out->size;
	report_write_summary(out, profile, source);
	buffer_add_char(out, '\n');
	window_wrap_text(out, start, style->window.columns);
}

static void write_omissions(struct buffer *out, const struct report_table *table,
			    const struct report_style *style)
{
	static const char hint[] = "; --children sorts by Total";
	if (!table->rows_cut && !table->rows_below_limit)
		return;
	size_t start = out->size;
	buffer_add_text(out, "... ");
	if (table->rows_cut) {
		units_add_counted(out, table->rows_cut, "more row");
		buffer_add_text(out, table->rows_below_limit ? " with --stdio; " : " with --stdio");
	}
	if (table->rows_below_limit) {
		units_add_counted(out, table->rows_below_limit, "row");
		buffer_format(out, " below %g%%", table->report->options.min_percent);
	}
	if (table->rows_cut && table->has_children && table->report->options.by_self &&
	    out->size - start + sizeof(hint) <= style->window.columns)
		buffer_add_text(out, hint);
	buffer_add_char(out, '\n');
}

static void write_rows(struct output *out, const struct report_table *table,
		       const struct report_style *style)
{
	AUTO(table_free)
	struct table text = {
		.row_count = table->rows.count,
		.write_cell = write_cell,
		.context = table,
		.max_width = style->window.columns,
	};
	add_columns(&text, table, style);
	table_measure(&text);
	if (!style->only_rows) {
		buffer_add_char(&out->text, '\n');
		table_write_titles(&text, &out->text);
	}

	AUTO(call_index_free) struct call_index index = { 0 };
	AUTO(call_tree_free) struct call_tree tree = { 0 };
	calls_index_table(&index, table, &style->calls);
	for (size_t row = 0; row < table->rows.count && !ferror_unlocked(out->file); row++) {
		table_write_row(&text, row, &out->text);
		calls_write_text(out, &index, row, &style->calls, style->window.columns, &tree);
		output_drain(out);
	}
}

static void write_header(struct buffer *out, const struct profile *profile,
			 const struct report_style *style)
{
	if (!style->with_header)
		return;
	header_write_text(out, profile->replay->recording);
	buffer_add_char(out, '\n');
}

static void write_quality(struct buffer *out, const struct profile *profile,
			  const struct report_style *style)
{
	size_t start = out->size;
	quality_write_text(out, &profile->quality);
	buffer_add_char(out, '\n');
	window_wrap_text(out, start, style->window.columns);
}

size_t report_rows_that_fit(const struct profile *profile, const struct report_style *style)
{
	if (!style->window.lines)
		return 0;
	AUTO(buffer_free) struct buffer prose = { 0 };
	write_header(&prose, profile, style);
	write_quality(&prose, profile, style);
	size_t tables = 0;
	size_t taken = PROMPT_LINES;
	VEC_FOR_EACH(source, &profile->events) {
		write_summary(&prose, profile, source, style);
		tables += source->samples > 0;
		taken += source->samples ? LINES_AROUND_ROWS : 1;
	}
	for (size_t i = 0; i < prose.size; i++)
		taken += prose.data[i] == '\n';
	size_t left = style->window.lines - MIN(taken, style->window.lines);
	return MAX(left / MAX(tables, 1), FEWEST_ROWS);
}

void report_write_text(struct output *out, const struct report *report,
		       const struct report_style *style)
{
	write_header(&out->text, report->profile, style);
	VEC_FOR_EACH(table, &report->tables) {
		if (!style->only_rows)
			write_summary(&out->text, report->profile, table->source, style);
		if (table->rows.count)
			write_rows(out, table, style);
		if (!style->only_rows || table->rows_cut)
			write_omissions(&out->text, table, style);
		if (!style->only_rows || table != VEC_LAST(&report->tables))
			buffer_add_char(&out->text, '\n');
	}
	if (!style->only_rows)
		write_quality(&out->text, report->profile, style);
}
