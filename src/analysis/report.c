#include "analysis/report.h"

#include <math.h>

#include "analysis/grouping.h"
#include "base/parallel.h"
#include "base/rank.h"

enum {
	ROWS_PER_NAMING_JOB = 1024
};

static uint64_t clamp_to_u64(double value)
{
	return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
}

uint64_t period_to_ns(const struct event_profile *event, uint64_t period)
{
	if (event->time_basis == TIME_MEASURED)
		return period;
	return clamp_to_u64((double)period * event->ns_per_period + 0.5);
}

uint64_t period_at_percent(uint64_t whole, double percent)
{
	return clamp_to_u64(ceil((double)whole * percent / 100));
}

/* With one task's entries side by side, a plain array finds the row of a frame. */
static void order_entries(struct report_table *table, const uint32_t *groups)
{
	const struct event_profile *source = table->source;
	size_t task_count = table->report->tasks.count;
	uint32_t *starts = xcalloc(task_count + 2, sizeof(*starts));
	VEC_FOR_EACH(entry, &source->entries)
		starts[groups[entry->task] + 2]++;
	for (size_t i = 2; i < task_count + 2; i++)
		starts[i] += starts[i - 1];
	table->entries = xcalloc(source->entries.count + 1, sizeof(*table->entries));
	for (uint32_t i = 0; i < source->entries.count; i++)
		table->entries[starts[groups[source->entries.items[i].task] + 1]++] = i;
	table->task_starts = starts;
}

/* For a frame: its newest row and the last entry that it was in, both counted from 1. */
struct sighting {
	uint32_t row, entry;
};

struct report_stack report_spell_stack(const struct report_table *table,
				       const struct profile_entry *entry, frame_list *out)
{
	const struct report *report = table->report;
	uint32_t depth = profile_spell_stack(report->profile, entry, out);
	const frame_id *frames = out->items + out->count - depth;
	uint32_t real = depth - frame_table_at(report->frames, frames[depth - 1])->is_truncation;
	uint32_t left = report->options.max_stack;
	for (uint32_t level = 0; left && level + 1 < real; level++)
		if (!frame_is_inlined(frame_table_at(report->frames, frames[level])) && !--left)
			depth = real = level + 1;
	return (struct report_stack){ frames, depth, table->has_children ? real : 0 };
}

static void add_task_rows(struct report_table *table, uint32_t task, struct sighting *sightings)
{
	const struct report *report = table->report;
	size_t earlier_rows = table->rows.count;
	AUTO(frame_list_free) frame_list spelled = { 0 };
	for (uint32_t at = table->task_starts[task]; at < table->task_starts[task + 1]; at++) {
		const struct profile_entry entry = table->source->entries.items[table->entries[at]];
		spelled.count = 0;
		struct report_stack stack = table->has_children
						    ? report_spell_stack(table, &entry, &spelled)
						    : (struct report_stack){ 0 };
		for (uint32_t step = 0; step <= stack.credited; step++) {
			frame_id frame =
				report->row_frames[step ? stack.frames[step - 1] : entry.self];
			struct sighting *seen = &sightings[frame];
			if (seen->entry == at + 1)
				continue; /* recursion counts once */
			seen->entry = at + 1;
			if (seen->row <= earlier_rows) {
				VEC_PUSH(&table->rows,
					 (struct report_row){ .frame = frame, .task = task });
				seen->row = table->rows.count;
			}
			struct report_row *row = &table->rows.items[seen->row - 1];
			row->total_period += entry.period;
			if (step == 0) {
				row->samples += entry.samples;
				row->period += entry.period;
			}
		}
	}
}

static uint64_t ranking_period(const struct report *report, const struct report_row *row)
{
	return report->options.by_self ? row->period : row->total_period;
}

/* Returns how many rows went. */
static size_t drop_rows_below(struct report_table *table, uint64_t least_period)
{
	size_t before = table->rows.count;
	size_t kept = 0;
	VEC_FOR_EACH(row, &table->rows)
		if (ranking_period(table->report, row) >= least_period)
			table->rows.items[kept++] = *row;
	table->rows.count = kept;
	return before - kept;
}

/* The total period of the row that will stand at `rank`, counted from 1. */
static uint64_t period_at_rank(const struct report_table *table, size_t rank)
{
	AUTO_FREE uint64_t *periods = xcalloc(table->rows.count, sizeof(*periods));
	for (size_t i = 0; i < table->rows.count; i++)
		periods[i] = ranking_period(table->report, &table->rows.items[i]);
	return value_at_rank(periods, table->rows.count, rank);
}

static struct error *name_rows(void *context, UNUSED unsigned worker, size_t job)
{
	struct report_table *table = context;
	size_t end = MIN((job + 1) * ROWS_PER_NAMING_JOB, table->rows.count);
	for (size_t i = job * ROWS_PER_NAMING_JOB; i < end; i++) {
		struct report_row *row = &table->rows.items[i];
		row->symbol = frame_symbol(frame_table_at(table->report->frames, row->frame));
	}
	return NULL;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct report *report = context;
	const struct report_row *a = left;
	const struct report_row *b = right;
	if (report->options.by_self && a->period != b->period)
		return COMPARE(b->period, a->period);
	if (a->total_period != b->total_period)
		return COMPARE(b->total_period, a->total_period);
	if (a->period != b->period)
		return COMPARE(a->period, b->period); /* a caller before its callee */
	if (a->task != b->task)
		return COMPARE(a->task, b->task);
	int order = compare_names(a->symbol, b->symbol);
	if (order)
		return order;

	/* Any frame of a merged row may stand for it, so only what they all share may decide. */
	const struct frame *first = frame_table_at(report->frames, a->frame);
	const struct frame *second = frame_table_at(report->frames, b->frame);
	if (first->srcline != second->srcline)
		return compare_names(first->srcline, second->srcline);
	if (sort_keys_have(&report->options.keys, SORT_SYMBOL) &&
	    (first->has_function || second->has_function))
		return first->has_function == second->has_function
			       ? frame_compare(first, second)
			       : COMPARE(second->has_function, first->has_function);
	return compare_names(frame_dso(first), frame_dso(second));
}

void report_sort_rows(struct report_table *table)
{
	if (table->rows.count)
		qsort_r(table->rows.items, table->rows.count, sizeof(struct report_row),
			compare_rows, (void *)table->report);
}

/* Rows go before they are named, because demangling is the costly part. */
static void select_rows(struct report *report, struct report_table *table)
{
	const struct report_options *options = &report->options;
	table->rows_below_limit = drop_rows_below(
		table, period_at_percent(table->whole_period, options->min_percent));
	if (options->max_rows && table->rows.count > options->max_rows)
		table->rows_cut = table->rows.count - options->max_rows;
	size_t wanted = table->rows.count - table->rows_cut;
	if (table->rows_cut)
		drop_rows_below(table, period_at_rank(table, wanted));
	if (sort_keys_have(&options->keys, SORT_SYMBOL))
		error_free(parallel_run(howmany(table->rows.count, ROWS_PER_NAMING_JOB), name_rows,
					NULL, table));
	report_sort_rows(table);
	table->rows.count = wanted;
}

static void add_table(struct report *report, const struct event_profile *source,
		      const uint32_t *groups)
{
	struct report_table table = {
		.report = report,
		.source = source,
		.whole_period =
			report->options.relative ? source->period : source->unfiltered_period,
		.has_children = report->options.children && source->has_stacks,
	};
	order_entries(&table, groups);
	if (source->entries.count) {
		AUTO_FREE struct sighting *sightings =
			xcalloc(frame_table_count(report->frames), sizeof(*sightings));
		for (uint32_t task = 0; task < report->tasks.count; task++)
			add_task_rows(&table, task, sightings);
	}
	select_rows(report, &table);
	VEC_PUSH(&report->tables, table);
}

void report_build(struct report *out, const struct profile *profile,
		  const struct report_options *options)
{
	*out = (struct report){ profile, profile->replay->frames, *options };
	AUTO_FREE uint32_t *groups = report_group_tasks(out);
	report_group_frames(out);
	VEC_FOR_EACH(source, &profile->events)
		add_table(out, source, groups);
}

void report_free(struct report *report)
{
	VEC_FOR_EACH(table, &report->tables) {
		VEC_FREE(&table->rows);
		free(table->entries);
		free(table->task_starts);
	}
	VEC_FREE(&report->tables);
	VEC_FREE(&report->tasks);
	free(report->row_frames);
	*report = (struct report){ 0 };
}
