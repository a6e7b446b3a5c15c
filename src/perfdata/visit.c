/*
 * Visits samples in any order. Each worker starts with its own part of the file, so that workers
 * meet different processes and seldom wait for the same binary to load.
 */
#include "perfdata/visit.h"

#include "base/parallel.h"
#include "perfdata/block_reader.h"

enum {
	BLOCKS_PER_JOB = 16
};

struct worker {
	_Alignas(CACHE_LINE) struct block_reader reader;
	const struct sample_visitor *visitor;
	unsigned number;
	unsigned part; /* the one it takes jobs from */
};

/* A job is a few blocks that follow each other. */
struct part {
	_Alignas(CACHE_LINE) atomic_size_t next_job;
	size_t end_job;
};

struct visit {
	struct worker workers[MAX_WORKERS];
	struct part parts[MAX_WORKERS];
};

static void deliver(void *context, struct sample *sample, UNUSED const uint8_t *record)
{
	struct worker *worker = context;
	if (UNLIKELY(worker->reader.recording->index->deferred.count))
		block_reader_add_deferred(&worker->reader, sample);
	worker->visitor->sample(worker->visitor->context, worker->number, sample);
}

/* It is called once for each job, so one is always left. */
static size_t claim_job(struct visit *visit, struct worker *worker)
{
	for (;; worker->part = (worker->part + 1) % MAX_WORKERS) {
		struct part *part = &visit->parts[worker->part];
		size_t job = part->next_job++;
		if (job < part->end_job)
			return job;
	}
}

static struct error *visit_blocks(void *context, unsigned number, UNUSED size_t turn)
{
	struct visit *visit = context;
	struct worker *worker = &visit->workers[number];
	const struct recording *recording = worker->reader.recording;
	const struct sample_visitor *visitor = worker->visitor;
	size_t first = claim_job(visit, worker) * BLOCKS_PER_JOB;
	size_t count = MIN(BLOCKS_PER_JOB, recording->index->blocks.count - first);
	worker->reader.bytes.size = 0;
	if (!visitor->is_done || !visitor->is_done(visitor->context))
		TRY(block_reader_read(&worker->reader, recording->index->blocks.items + first,
				      count, deliver, worker));
	progress_add(recording->progress, count);
	return NULL;
}

unsigned visit_workers(const struct recording *recording)
{
	size_t jobs = howmany(recording->index->blocks.count, BLOCKS_PER_JOB);
	return (unsigned)MIN(parallel_workers(), MAX(jobs, 1));
}

struct error *visit_in_any_order(const struct recording *recording,
				 const struct sample_visitor *visitor)
{
	size_t blocks = recording->index->blocks.count;
	size_t jobs = howmany(blocks, BLOCKS_PER_JOB);
	size_t share = howmany(jobs, visit_workers(recording));
	struct visit visit;
	for (unsigned i = 0; i < MAX_WORKERS; i++) {
		visit.workers[i] = (struct worker){ { recording }, visitor, i, i };
		atomic_init(&visit.parts[i].next_job, i * share);
		visit.parts[i].end_job = MIN((i + 1) * share, jobs);
	}
	progress_begin(recording->progress, "resolving samples", blocks);
	struct error *error = parallel_run(jobs, visit_blocks, NULL, &visit);
	for (unsigned i = 0; i < MAX_WORKERS; i++)
		block_reader_free(&visit.workers[i].reader);
	return error;
}
