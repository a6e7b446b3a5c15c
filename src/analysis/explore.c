#include "analysis/explore.h"

bool frame_matches(const struct frame *frame, const char *text)
{
	const char *symbol = frame_symbol(frame);
	if (symbol)
		return strcasestr(symbol, text);
	AUTO(buffer_free) struct buffer label = { 0 };
	frame_add_label(&label, frame);
	return strcasestr(buffer_string(&label), text);
}

static bool holds(const char *name, const char *text)
{
	return name && strcasestr(name, text);
}

/* By its symbol, or in a table without symbols by whatever names it has. */
static bool row_matches(const struct report *report, const struct report_row *row, const char *text)
{
	const struct sort_keys *keys = &report->options.keys;
	const struct frame *frame = frame_table_at(report->frames, row->frame);
	if (sort_keys_have(keys, SORT_SYMBOL))
		return row->symbol ? holds(row->symbol, text) : frame_matches(frame, text);
	const struct report_task *task = &report->tasks.items[row->task];
	return holds(task->id.comm, text) || holds(task->thread_name, text) ||
	       holds(task->process_name, text) || holds(frame_short_srcline(frame), text) ||
	       (sort_keys_have(keys, SORT_DSO) && holds(frame_dso(frame), text));
}

static void select_rows(struct explorer *explorer)
{
	const struct report *report = &explorer->report;
	const struct report_table *table = explorer_table(explorer);
	explorer->rows.count = 0;
	for (uint32_t i = 0; i < table->rows.count; i++) {
		const struct report_row *row = &table->rows.items[i];
		if (frame_is_in(frame_table_at(report->frames, row->frame), explorer->dso) &&
		    (!explorer->sought || row_matches(report, row, explorer->sought)))
			VEC_PUSH(&explorer->rows, i);
	}
}

static void drop_thread(struct explorer *explorer)
{
	VEC_FOR_EACH(event, &explorer->of_thread.events)
		VEC_FREE(&event->entries);
	VEC_FREE(&explorer->of_thread.events);
}

static void gather_thread(struct explorer *explorer)
{
	const struct profile *whole = explorer->whole;
	struct profile *part = &explorer->of_thread;
	*part = *whole;
	memset(&part->events, 0, sizeof(part->events));
	VEC_FOR_EACH(source, &whole->events) {
		struct event_profile event = *source;
		memset(&event.entries, 0, sizeof(event.entries));
		event.samples = event.period = 0;
		VEC_FOR_EACH(entry, &source->entries) {
			if (whole->tasks.items[entry->task].tid != explorer->tid)
				continue;
			VEC_PUSH(&event.entries, *entry);
			event.samples += entry->samples;
			event.period += entry->period;
		}
		VEC_PUSH(&part->events, event);
	}
}

static void rebuild(struct explorer *explorer)
{
	struct report_options options = explorer->report.options;
	report_free(&explorer->report);
	drop_thread(explorer);
	if (explorer->tid != NO_ID)
		gather_thread(explorer);
	report_build(&explorer->report,
		     explorer->tid == NO_ID ? explorer->whole : &explorer->of_thread, &options);
	select_rows(explorer);
}

void explorer_open(struct explorer *out, const struct profile *profile,
		   const struct report_options *options)
{
	*out = (struct explorer){ profile, .report.options = *options, .tid = NO_ID };
	rebuild(out);
	if (!explorer_table(out)->source->samples)
		explorer_step_event(out, false);
}

void explorer_close(struct explorer *explorer)
{
	report_free(&explorer->report);
	drop_thread(explorer);
	free(explorer->sought);
	VEC_FREE(&explorer->rows);
}

bool explorer_step_event(struct explorer *explorer, bool backwards)
{
	size_t count = explorer->whole->events.count;
	for (size_t step = 1; step < count; step++) {
		size_t event = (explorer->event + (backwards ? count - step : step)) % count;
		if (explorer->whole->events.items[event].samples) {
			explorer->event = event;
			select_rows(explorer);
			return true;
		}
	}
	return false;
}

void explorer_set_order(struct explorer *explorer, bool by_self)
{
	explorer->report.options.by_self = by_self;
	/* The limit applies to the share that ranks the rows, so others may pass it now. */
	if (explorer->report.options.min_percent > 0) {
		rebuild(explorer);
		return;
	}
	VEC_FOR_EACH(table, &explorer->report.tables)
		report_sort_rows(table);
	select_rows(explorer);
}

void explorer_set_thread(struct explorer *explorer, uint32_t tid)
{
	explorer->tid = tid;
	rebuild(explorer);
}

void explorer_set_dso(struct explorer *explorer, const char *dso)
{
	explorer->dso = dso;
	select_rows(explorer);
}

void explorer_search(struct explorer *explorer, const char *text)
{
	free(explorer->sought);
	explorer->sought = *text ? xstrdup(text) : NULL;
	select_rows(explorer);
}

void explorer_list_threads(const struct explorer *explorer, struct report *out)
{
	report_build(out, explorer->whole,
		     &(struct report_options){ .keys = { { SORT_TID }, 1 },
					       .relative = explorer->report.options.relative });
}

void explorer_build_calls(const struct explorer *explorer, size_t row,
			  enum call_direction direction, double percent, struct call_tree *out)
{
	const struct report_table *table = explorer_table(explorer);
	double share =
		(double)table->rows.items[row].total_period / (double)MAX(table->whole_period, 1);
	struct call_options options = { direction, percent * share, .starts_at_row = true };
	AUTO(call_index_free) struct call_index index = { 0 };
	call_index_build(&index, table, row, 1, &options);
	call_tree_build(out, &index, row);
}
