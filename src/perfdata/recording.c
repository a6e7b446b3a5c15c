#include "perfdata/recording.h"

#include <inttypes.h>
#include <unistd.h>

#include "perfdata/loader.h"

void loader_mark_incomplete(struct loader *loader, const char *format, ...)
{
	if (!loader->recording->totals.complete)
		return;
	loader->recording->totals.complete = false;
	AUTO(buffer_free) struct buffer reason = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&reason, format);
	warnings_add(loader->warnings, "%s %s", loader->recording->name, buffer_string(&reason));
}

static void loader_free(struct loader *loader)
{
	intern_free(&loader->file_numbers);
	VEC_FREE(&loader->listed_ids);
	VEC_FREE(&loader->samples_before_change);
	VEC_FOR_EACH(rate, &loader->cycle_rates)
		free(*rate);
	VEC_FREE(&loader->cycle_rates);
	map_free(&loader->counter_by_stream);
	VEC_FREE(&loader->counter_totals);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left;
	const struct change *b = right;
	return a->moment != b->moment ? COMPARE(a->moment, b->moment)
				      : COMPARE(a->number, b->number);
}

static int compare_jit_names(const void *a, const void *b)
{
	return COMPARE(((const struct jit_name *)a)->since, ((const struct jit_name *)b)->since);
}

static void order_changes(struct loader *loader)
{
	struct recording *recording = loader->recording;
	for (size_t i = 0; i < recording->changes.count; i++) {
		recording->changes.items[i].number = i;
		if (!recording->index->is_timed)
			recording->changes.items[i].moment = loader->samples_before_change.items[i];
	}
	VEC_SORT(&recording->changes, compare_changes);
	VEC_SORT(&recording->jit_names, compare_jit_names);
}

static void sum_up_quality(struct loader *loader)
{
	struct recording *recording = loader->recording;
	recording->totals.lost =
		MAX(loader->lost_in_rings, loader->lost_in_totals) + loader->lost_in_hardware;
	recording->totals.has_late_loss = loader->lost_in_totals > loader->lost_in_rings;
	if (loader->awaits_end_note)
		loader_mark_incomplete(loader,
				       "was never finished: its recorder was killed, ran out of "
				       "disk space, or still runs. All that it holds was read.");
	if (loader->damaged_records) {
		recording->totals.complete = false;
		warnings_add(loader->warnings,
			     "%s has %" PRIu64
			     " records that are damaged or of no known event. They were left out.",
			     recording->name, loader->damaged_records);
	}
	if (recording->totals.has_hardware_trace)
		warnings_add(loader->warnings,
			     "%s holds a hardware trace, which takt does not decode. Only its "
			     "ordinary samples are shown.\nTo turn the trace into samples: perf "
			     "inject --itrace --strip -i FILE -o NEW",
			     recording->name);
}

static struct error *load(struct loader *loader, const char *path)
{
	TRY(load_container(loader, path));
	TRY(finish_events(loader));
	finish_index(loader);
	order_changes(loader);
	apply_listed_ids(loader);
	sum_up_quality(loader);
	return NULL;
}

struct error *recording_open(struct recording **out, const char *path, struct warnings *warnings,
			     struct progress *progress)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	recording->name = intern_string(&recording->strings,
					strcmp(path, "-") == 0 ? "standard input" : path);
	recording->totals = (struct recording_totals){ .first_time = UINT64_MAX,
						       .first_sample_time = UINT64_MAX,
						       .complete = true };
	recording->index = xcalloc(1, sizeof(*recording->index));
	recording->idle_comm = intern_string(&recording->strings, "swapper");
	recording->progress = progress;

	AUTO(loader_free) struct loader loader = { recording, warnings };
	struct error *error = error_context(load(&loader, path), "cannot read %s", recording->name);
	if (error)
		recording_close(recording);
	*out = error ? NULL : recording;
	return error;
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	struct sample_index *index = recording->index;
	VEC_FOR_EACH(fd, &index->descriptors)
		close(*fd);
	VEC_FREE(&index->descriptors);
	VEC_FREE(&index->blocks);
	VEC_FREE(&index->baselines);
	VEC_FREE(&index->deferred);
	map_free(&index->deferred_by_cookie);
	map_free(&index->event_by_id);
	free(index);

	VEC_FREE(&recording->events);
	VEC_FREE(&recording->cpus);
	VEC_FREE(&recording->losses);
	VEC_FREE(&recording->task_edges);
	VEC_FREE(&recording->files);
	VEC_FREE(&recording->changes);
	VEC_FREE(&recording->jit_names);
	buffer_free(&recording->tracing_data);
	intern_free(&recording->strings);
	free(recording);
}
