#include "render/about.h"
#include "render/fields.h"
#include "render/html.h"
#include "render/latency.h"

extern const struct html_page latency_page;

static void write_figures(struct fields *out, const struct latency_row *row)
{
	const struct latency_counts *counts = &row->counts;
	const struct latency_delays *woken = &counts->after_wakeup;
	const struct latency_delays *preempted = &counts->after_preemption;
	bool has_waits = row->delays.count;
	fields_number(out, "pid", row->pid, row->pid != NO_ID);
	fields_number(out, "runtime_ns", counts->runtime_ns, latency_knows_runtime(row));
	fields_number(out, "switches", counts->switches, true);
	fields_number(out, "total_delay_ns", row->delays.total_ns,
		      latency_knows_total(row, &row->delays));
	fields_number(out, "avg_delay_ns", latency_average(&row->delays), has_waits);
	fields_number(out, "p50_delay_ns", row->p50_ns, has_waits);
	fields_number(out, "p99_delay_ns", row->p99_ns, has_waits);
	fields_number(out, "max_delay_ns", row->delays.max_ns, has_waits);
	fields_number(out, "max_delay_at_ns", counts->max_at_ns, has_waits);
	fields_number(out, "waits", row->delays.count, true);
	fields_number(out, "open_waits", counts->open_waits, true);
	fields_number(out, "unknown_delays", counts->unknown_delays, true);
	fields_number(out, "unknown_runs", counts->unknown_runs, true);
	fields_number(out, "wakeup_waits", woken->count, true);
	fields_number(out, "wakeup_delay_ns", woken->total_ns, latency_knows_total(row, woken));
	fields_number(out, "max_wakeup_delay_ns", woken->max_ns, woken->count);
	fields_number(out, "preemption_waits", preempted->count, true);
	fields_number(out, "preemption_delay_ns", preempted->total_ns,
		      latency_knows_total(row, preempted));
	fields_number(out, "max_preemption_delay_ns", preempted->max_ns, preempted->count);
	fields_number(out, "unlisted_delay_ns", row->waited_for.unlisted_ns, true);
}

static void write_holders(struct json *json, const struct latency_holders *holders)
{
	json_begin_array(json, "waited_for");
	for (size_t i = 0; i < holders->count; i++) {
		json_begin_object(json, NULL);
		json_text(json, "comm", holders->items[i].comm);
		json_unsigned(json, "delay_ns", holders->items[i].ns);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_histogram(struct json *json, const struct latency_row *row)
{
	json_begin_array(json, "histogram");
	for (size_t i = 0; i < row->bin_count; i++) {
		json_begin_object(json, NULL);
		json_unsigned(json, "from_ns", row->bins[i].lowest);
		json_unsigned(json, "to_ns", row->bins[i].highest);
		json_unsigned(json, "waits", row->bins[i].count);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_row(struct json *json, const char *key, const struct latency_row *row,
		      const struct latency_style *style)
{
	json_begin_object(json, key);
	json_text(json, "comm", row->comm);
	json_begin_array(json, "tids");
	for (size_t i = 0; i < row->thread_count; i++)
		json_unsigned(json, NULL, row->tids[i]);
	json_end_array(json);
	write_figures(&(struct fields){ json }, row);
	write_holders(json, &row->waited_for);
	if (style->with_histograms &&
	    (!style->histogram_of || latency_row_is_named(row, style->histogram_of)))
		write_histogram(json, row);
	if (row->threads) {
		json_begin_array(json, "threads");
		for (size_t i = 0; i < row->thread_count; i++)
			write_row(json, NULL, &row->threads[i], style);
		json_end_array(json);
	}
	json_end_object(json);
}

static void write_wait(struct json *json, const struct latency_wait *worst)
{
	const struct sched_wait *wait = &worst->wait;
	json_begin_object(json, NULL);
	json_text(json, "comm", worst->comm);
	json_unsigned(json, "tid", wait->task->tid);
	json_unsigned(json, "cpu", wait->cpu);
	json_unsigned(json, "start_ns", wait->start);
	json_unsigned(json, "end_ns", wait->end);
	json_unsigned(json, "delay_ns", wait->end - wait->start);
	json_bool(json, "after_preemption", wait->after_preemption);
	json_bool(json, "is_open", wait->is_open);
	json_text(json, "waker_comm", worst->waker_comm);
	json_maybe_unsigned(json, "waker_tid", wait->waker ? wait->waker->tid : 0, wait->waker);
	write_holders(json, &worst->meanwhile);
	json_end_object(json);
}

void latency_write_json(struct json *json, const char *key, const struct latency *latency,
			const struct latency_style *style)
{
	json_begin_object(json, key);
	quality_write_json(json, &latency->quality);
	json_bool(json, "has_wakeups", latency->coverage.has_wakeups);
	json_bool(json, "from_switch_records", latency->coverage.from_switch_records);
	json_unsigned(json, "unreadable_events", latency->coverage.unreadable_events);
	json_begin_array(json, "tasks");
	VEC_FOR_EACH(row, &latency->rows)
		write_row(json, NULL, row, style);
	json_end_array(json);
	write_row(json, "total", &latency->total, style);
	json_begin_array(json, "worst_waits");
	VEC_FOR_EACH(wait, &latency->worst)
		write_wait(json, wait);
	json_end_array(json);
	json_end_object(json);
}

void latency_write_html(struct output *out, const struct latency *latency,
			const struct latency_options *options, const char *recording_name)
{
	AUTO_FREE char *title = xasprintf("Scheduling delays in %s", recording_name);
	AUTO(buffer_free) struct buffer trust = { 0 };
	latency_write_trust(&trust, latency);
	struct json json = html_begin(out, &latency_page, title);
	json_text(&json, "trust", buffer_string(&trust));
	json_text(&json, "time", options->time);
	json_begin_array(&json, "cpus");
	VEC_FOR_EACH(cpu, &options->cpus)
		json_unsigned(&json, NULL, *cpu);
	json_end_array(&json);
	latency_write_json(&json, "latency", latency,
			   &(struct latency_style){ .with_histograms = true });
	html_end(&json, &latency_page);
}

static void write_line_csv(struct fields *fields, const struct latency_row *row)
{
	const struct latency_holder *first = row->waited_for.count ? row->waited_for.items : NULL;
	AUTO(buffer_free) struct buffer tids = { 0 };
	for (size_t i = 0; i < row->thread_count; i++)
		buffer_format(&tids, i ? " %u" : "%u", row->tids[i]);
	fields_text(fields, "comm", row->comm);
	fields_text(fields, "tids", buffer_string(&tids));
	write_figures(fields, row);
	fields_text(fields, "waited_most_for", first ? first->comm : NULL);
	fields_number(fields, "waited_most_for_ns", first ? first->ns : 0, first);
	csv_end_line(&fields->csv);
}

void latency_write_csv(struct output *out, const struct latency *latency)
{
	write_line_csv(&(struct fields){ .csv.out = out, .only_titles = true }, &latency->total);
	VEC_FOR_EACH(row, &latency->rows)
		write_line_csv(&(struct fields){ .csv.out = out }, row);
}
