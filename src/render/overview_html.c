#include "render/overview_html.h"

#include "analysis/report.h"

static void write_functions(struct json *json, const struct overview *overview)
{
	AUTO(intern_free) struct intern_table dsos = { 0 };
	json_begin_array(json, "functions");
	VEC_FOR_EACH(function, &overview->functions) {
		const char *dso = function->dso ?: "";
		json_text(json, NULL, function->name);
		json_unsigned(json, NULL, intern(&dsos, dso, strlen(dso)));
		json_unsigned(json, NULL, function->kind);
		output_drain(json->out);
	}
	json_end_array(json);
	json_begin_array(json, "dsos");
	VEC_FOR_EACH(dso, &dsos.keys)
		json_text(json, NULL, *dso);
	json_end_array(json);
	json_unsigned(json, "functions_left_out", overview->functions_left_out);
}

static void write_threads(struct json *json, const struct overview *overview)
{
	json_maybe_unsigned(json, "thread_ids", overview->thread_ids, overview->thread_ids);
	json_begin_array(json, "threads");
	VEC_FOR_EACH(thread, &overview->threads) {
		json_begin_object(json, NULL);
		json_text(json, "name", thread->name);
		json_maybe_unsigned(json, "tid", thread->tid,
				    thread->members == 1 && thread->tid != NO_ID);
		json_unsigned(json, "members", thread->members);
		json_end_object(json);
	}
	json_end_array(json);
}

/* For each node but the first: how far back its parent is, and its function. */
static void write_nodes(struct json *json, const struct overview *overview)
{
	json_begin_array(json, "nodes");
	for (size_t i = 1; i < overview->nodes.count; i++) {
		json_unsigned(json, NULL, i - overview->nodes.items[i].parent);
		json_unsigned(json, NULL, overview->nodes.items[i].function);
		output_drain(json->out);
	}
	json_end_array(json);
}

/*
 * Runs of: a thread, a slice, each cell's node and samples, and a 0. Where the samples do not have
 * the usual period, their number is negative, and their period follows.
 */
static void write_cells(struct json *json, const struct overview_event *event)
{
	json_begin_array(json, "cells");
	for (size_t i = 0; i < event->cells.count;) {
		const struct overview_cell *first = &event->cells.items[i];
		json_unsigned(json, NULL, first->thread);
		json_unsigned(json, NULL, first->slice);
		for (const struct overview_cell *cell = first;
		     i < event->cells.count && cell->thread == first->thread &&
		     cell->slice == first->slice;
		     cell++, i++) {
			json_unsigned(json, NULL, cell->node);
			bool is_usual = cell->period == cell->samples * event->usual_period;
			json_signed(json, NULL, (int64_t)cell->samples * (is_usual ? 1 : -1));
			if (!is_usual)
				json_unsigned(json, NULL, cell->period);
		}
		json_unsigned(json, NULL, 0);
		output_drain(json->out);
	}
	json_end_array(json);
}

static void write_event(struct json *json, const struct overview *overview,
			const struct overview_event *event)
{
	const struct event_profile *source = event->source;
	json_begin_object(json, NULL);
	json_text(json, "name", event->name);
	json_unsigned(json, "samples", source->samples);
	json_unsigned(json, "merged_samples", event->merged_samples);
	json_unsigned(json, "usual_period", event->usual_period);
	json_maybe_unsigned(json, "time_ns", period_to_ns(source, source->period),
			    source->time_basis != TIME_UNKNOWN);
	json_unsigned(json, "period", source->period);
	json_bool(json, "time_is_estimate", source->time_basis == TIME_ESTIMATED);
	json_bool(json, "has_stacks", source->has_stacks);
	write_cells(json, event);
	/* Whole stacks give the same sums. */
	json_begin_array(json, "sums");
	for (size_t i = 0; event->merged_samples && i < overview->functions.count; i++) {
		json_unsigned(json, NULL, event->sums[i].self_samples);
		json_unsigned(json, NULL, event->sums[i].self_period);
		json_unsigned(json, NULL, event->sums[i].total_period);
	}
	json_end_array(json);
	json_end_object(json);
}

void overview_write_json(struct json *json, const struct overview *overview,
			 const struct event_profile *first)
{
	const struct profile *profile = overview->profile;
	json_begin_object(json, "profile");
	html_write_trust(json, "trust", &profile->quality);
	json_maybe_unsigned(json, "duration_ns", overview->duration_ns, profile->duration_ns);
	json_hex(json, "start_ns", overview->slices.start); /* too large for a JavaScript number */
	json_unsigned(json, "slice_ns", overview->slices.width);
	json_unsigned(json, "slices", overview->slices.count);
	write_functions(json, overview);
	write_threads(json, overview);
	write_nodes(json, overview);
	json_unsigned(json, "first_event", (uint64_t)(first - profile->events.items));
	json_begin_array(json, "events");
	VEC_FOR_EACH(event, &overview->events)
		write_event(json, overview, event);
	json_end_array(json);
	json_end_object(json);
}
