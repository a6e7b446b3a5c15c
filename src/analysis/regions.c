#include "analysis/regions.h"

void regions_begin_thread(struct regions *regions, const struct region_source *thread)
{
	regions->thread = *thread;
}

static struct region_row *find_row(struct regions *regions, uint32_t region, bool is_thread)
{
	const struct region_source *thread = &regions->thread;
	const uint32_t key[] = { region, thread->pid, thread->tid };
	uint32_t index = intern(&regions->keys, key, is_thread ? sizeof(key) : sizeof(*key));
	if (index == regions->rows.count) {
		struct region_row row = {
			.name = intern_key(&regions->names, region),
			.region = region,
			.is_thread = is_thread,
			.thread = *thread,
			.values = xcalloc(regions->options->events.count + 1, sizeof(uint64_t)),
		};
		VEC_PUSH(&regions->rows, row);
	}
	return &regions->rows.items[index];
}

static void add_durations(struct histogram *durations, const struct region_totals *totals)
{
	for (unsigned octave = 0; octave < OCTAVE_COUNT; octave++) {
		for (unsigned i = 0; totals->octaves[octave] && i < BUCKETS_PER_OCTAVE; i++) {
			uint64_t lowest = bucket_lowest(octave * BUCKETS_PER_OCTAVE + i);
			histogram_add(durations, MAX(lowest, totals->min_ns),
				      totals->octaves[octave][i]);
		}
	}
	durations->max = MAX(durations->max, totals->max_ns);
}

static void add_to_row(struct region_row *row, const struct region_totals *totals, size_t events)
{
	row->unfinished += totals->unfinished;
	if (!totals->calls)
		return;
	row->calls += totals->calls;
	row->wall_ns += totals->wall_ns;
	row->self_ns += totals->self_ns;
	row->cpu_ns += totals->cpu_ns;
	row->lacks_values |= !totals->values;
	row->lacks_buckets |= !totals->has_buckets;
	for (size_t i = 0; totals->values && i < events; i++)
		row->values[i] += totals->values[i];
	add_durations(&row->durations, totals);
}

void regions_add(struct regions *regions, const struct region_totals *totals)
{
	if (!totals->calls && !totals->unfinished)
		return;
	uint32_t region = intern(&regions->names, totals->name, strlen(totals->name));
	size_t events = regions->options->events.count;
	regions->unfinished += totals->unfinished;
	add_to_row(find_row(regions, region, false), totals, events);
	if (regions->per_thread)
		add_to_row(find_row(regions, region, true), totals, events);
}

static int compare_rows(const void *left, const void *right)
{
	const struct region_row *a = left;
	const struct region_row *b = right;
	if (a->region != b->region)
		return COMPARE(b->region_wall_ns, a->region_wall_ns) ?: strcmp(a->name, b->name);
	if (a->is_thread != b->is_thread)
		return COMPARE(a->is_thread, b->is_thread);
	return COMPARE(b->wall_ns, a->wall_ns) ?: COMPARE(a->thread.tid, b->thread.tid);
}

void regions_finish(struct regions *regions)
{
	VEC_FOR_EACH(row, &regions->rows) {
		uint32_t sum = intern_find(&regions->keys, &row->region, sizeof(row->region));
		row->region_wall_ns = regions->rows.items[sum].wall_ns;
		row->p50_ns = histogram_percentile(&row->durations, 50);
		row->p99_ns = histogram_percentile(&row->durations, 99);
	}
	VEC_SORT(&regions->rows, compare_rows);
}

double region_scaled_value(const struct regions *regions, const struct region_row *row,
			   size_t event)
{
	return (double)row->values[event] * regions->options->events.items[event].scale;
}

bool region_has_percentiles(const struct region_row *row)
{
	return row->calls && !row->lacks_buckets;
}

bool region_has_values(const struct region_row *row)
{
	return row->calls && !row->lacks_values;
}

void regions_free(struct regions *regions)
{
	VEC_FOR_EACH(row, &regions->rows) {
		histogram_free(&row->durations);
		free(row->values);
	}
	VEC_FREE(&regions->rows);
	intern_free(&regions->names);
	intern_free(&regions->keys);
}
