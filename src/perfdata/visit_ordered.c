/*
 * Visits samples in time order. Time is cut into stretches, each of which needs only the blocks
 * that overlap it. So workers sort stretches side by side, and FINISHED_ROUND need not be trusted.
 */
#include "perfdata/visit.h"

#include "base/parallel.h"
#include "base/radix_sort.h"
#include "perfdata/block_reader.h"

enum {
	USUAL_STRETCH = 256 << 10,
	/* Blocks that straddle a cut are read twice, so a stretch grows with their size. */
	NEW_BYTES_PER_STRADDLING = 4,
};

struct stretch {
	uint64_t from, to;		 /* moments, both included */
	size_t first_block, block_count; /* in the plan's `blocks` */
};

struct sample_ref {
	uint64_t moment;
	uint64_t period;
	uint64_t record : 36;		  /* offset in the reader's bytes */
	uint64_t event : 14, layout : 14; /* they differ for the counter of a group member */
};

typedef VEC(struct sample_ref) ref_list;

struct block_ref {
	uint64_t earliest;
	size_t number;
};

struct worker {
	_Alignas(CACHE_LINE) struct block_reader reader;
	const struct sample_visitor *visitor;
	unsigned number;
	const struct stretch *stretch;
	VEC(struct block) blocks; /* of that stretch */
	ref_list refs, spare;
	VEC(size_t) run_ends;
};

struct plan {
	const struct recording *recording;
	const struct sample_visitor *visitor;
	VEC(struct stretch) stretches;
	VEC(size_t) blocks; /* their numbers */
	struct worker workers[MAX_WORKERS];
};

static void plan_free(struct plan *plan)
{
	VEC_FREE(&plan->stretches);
	VEC_FREE(&plan->blocks);
	for (struct worker *worker = plan->workers; worker < plan->workers + MAX_WORKERS;
	     worker++) {
		block_reader_free(&worker->reader);
		VEC_FREE(&worker->blocks);
		VEC_FREE(&worker->refs);
		VEC_FREE(&worker->spare);
		VEC_FREE(&worker->run_ends);
	}
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

/* Starts a stretch's blocks with those of the one before that reach into it. Returns their size. */
static uint64_t carry_over(struct plan *plan, uint64_t from)
{
	if (!plan->stretches.count)
		return 0;
	uint64_t size = 0;
	size_t end = plan->blocks.count;
	for (size_t i = VEC_LAST(&plan->stretches)->first_block; i < end; i++) {
		size_t number = plan->blocks.items[i];
		const struct block *block = &plan->recording->index->blocks.items[number];
		if (block->latest >= from) {
			VEC_PUSH(&plan->blocks, number);
			size += block->size;
		}
	}
	return size;
}

static void cut_into_stretches(struct plan *plan)
{
	const struct sample_index *index = plan->recording->index;
	size_t count = index->blocks.count;
	VEC(struct block_ref) refs = { 0 };
	VEC_RESERVE(&refs, count);
	for (size_t i = 0; i < count; i++)
		VEC_PUSH(&refs, (struct block_ref){ index->blocks.items[i].earliest, i });
	VEC_RADIX_SORT(&refs);
	AUTO_FREE struct block_ref *sorted = refs.items;
	bool is_verbose = plan->visitor->is_verbose;

	for (size_t next = 0; next < count;) {
		struct stretch stretch = { sorted[next].earliest, UINT64_MAX, plan->blocks.count };
		uint64_t straddling = carry_over(plan, stretch.from);
		uint64_t wanted =
			is_verbose
				? MAX(USUAL_STRETCH / 4, NEW_BYTES_PER_STRADDLING / 2 * straddling)
				: MAX(USUAL_STRETCH, NEW_BYTES_PER_STRADDLING * straddling);
		for (uint64_t size = 0; next < count; next++) {
			if (size >= wanted && sorted[next].earliest > sorted[next - 1].earliest) {
				stretch.to = sorted[next].earliest - 1;
				break;
			}
			VEC_PUSH(&plan->blocks, sorted[next].number);
			size += index->blocks.items[sorted[next].number].size;
		}
		stretch.block_count = plan->blocks.count - stretch.first_block;
		VEC_PUSH(&plan->stretches, stretch);
	}
}

static void collect(void *context, struct sample *sample, const uint8_t *record)
{
	struct worker *worker = context;
	if (sample->moment < worker->stretch->from || sample->moment > worker->stretch->to)
		return;
	const struct sample_visitor *visitor = worker->visitor;
	if (visitor->select && !visitor->select(visitor->context, worker->number, sample))
		return;
	if (worker->refs.count && sample->moment < VEC_LAST(&worker->refs)->moment)
		VEC_PUSH(&worker->run_ends, worker->refs.count);
	const struct event *layout = UNLIKELY(sample->counters.count)
					     ? event_of_record(worker->reader.recording, record)
					     : sample->event;
	VEC_PUSH(&worker->refs,
		 (struct sample_ref){ sample->moment, sample->period,
				      (const char *)record - worker->reader.bytes.data,
				      sample->event->index, layout->index });
}

static void merge_two(const struct sample_ref *from, size_t start, size_t middle, size_t end,
		      struct sample_ref *to)
{
	size_t left = start;
	size_t right = middle;
	while (left < middle && right < end) {
		/* Without a branch, since CPUs take turns unpredictably. */
		bool take_right = from[right].moment < from[left].moment;
		to[start++] = from[take_right ? right : left];
		right += take_right;
		left += !take_right;
	}
	memcpy(to + start, from + (left < middle ? left : right), (end - start) * sizeof(*to));
}

/* A stable sort that makes use of the runs already in order. */
static void merge_runs(struct worker *worker)
{
	VEC_PUSH(&worker->run_ends, worker->refs.count);
	size_t *ends = worker->run_ends.items;
	for (size_t runs = worker->run_ends.count; runs > 1; runs = howmany(runs, 2)) {
		VEC_RESERVE(&worker->spare, worker->refs.count);
		for (size_t run = 0, start = 0; run < runs; run += 2) {
			size_t end = ends[MIN(run + 1, runs - 1)];
			merge_two(worker->refs.items, start, ends[run], end, worker->spare.items);
			start = ends[run / 2] = end;
		}
		ref_list merged = worker->spare;
		merged.count = worker->refs.count;
		worker->spare = worker->refs;
		worker->refs = merged;
	}
}

/* In the order of the file, which decides between samples of the same moment. */
static void gather_blocks(struct plan *plan, struct worker *worker)
{
	size_t *numbers = plan->blocks.items + worker->stretch->first_block;
	qsort(numbers, worker->stretch->block_count, sizeof(*numbers), compare_numbers);
	worker->blocks.count = 0;
	for (size_t i = 0; i < worker->stretch->block_count; i++)
		VEC_PUSH(&worker->blocks, plan->recording->index->blocks.items[numbers[i]]);
}

static struct error *visit_stretch(void *context, unsigned number, size_t job)
{
	struct plan *plan = context;
	const struct recording *recording = plan->recording;
	struct worker *worker = &plan->workers[number];
	worker->visitor = plan->visitor;
	worker->number = number;
	worker->reader.recording = recording;
	worker->reader.with_switches = plan->visitor->with_switches;
	worker->stretch = &plan->stretches.items[job];
	worker->reader.bytes.size = worker->refs.count = worker->run_ends.count = 0;
	gather_blocks(plan, worker);
	TRY(block_reader_read(&worker->reader, worker->blocks.items, worker->blocks.count, collect,
			      worker));
	merge_runs(worker);

	VEC_FOR_EACH(ref, &worker->refs) {
		struct sample sample;
		const struct event *layout = &recording->events.items[ref->layout];
		const uint8_t *record = (const uint8_t *)worker->reader.bytes.data + ref->record;
		if (record_header(record).type == PERF_RECORD_SAMPLE)
			sample_parse(layout, record, &sample);
		else
			sample_parse_trailer(layout, record, &sample);
		sample.event = &recording->events.items[ref->event];
		sample.moment = ref->moment;
		sample.period = ref->period;
		if (UNLIKELY(recording->index->deferred.count))
			block_reader_add_deferred(&worker->reader, &sample);
		plan->visitor->sample(plan->visitor->context, number, &sample);
	}
	return NULL;
}

static struct error *commit_stretch(void *context, unsigned number, UNUSED size_t job)
{
	struct plan *plan = context;
	progress_add(plan->recording->progress, 1);
	return plan->visitor->commit(plan->visitor->context, number);
}

struct error *visit_in_time_order(const struct recording *recording,
				  const struct sample_visitor *visitor)
{
	AUTO(plan_free) struct plan plan = { recording, visitor };
	cut_into_stretches(&plan);
	progress_begin(recording->progress, "resolving samples", plan.stretches.count);
	return parallel_run(plan.stretches.count, visit_stretch, commit_stretch, &plan);
}
