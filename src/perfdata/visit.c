/* Visits samples in any order: each job is a few blocks that follow each other in the file. */
#include "perfdata/visit.h"

#include "base/parallel.h"
#include "perfdata/block_reader.h"

enum {
	BLOCKS_PER_JOB = 8
};

struct worker {
	_Alignas(CACHE_LINE) struct block_reader reader;
	const struct sample_visitor *visitor;
	unsigned number;
};

static void deliver(void *context, struct sample *sample, UNUSED const uint8_t *record)
{
	struct worker *worker = context;
	if (UNLIKELY(worker->reader.recording->index->deferred.count))
		block_reader_add_deferred(&worker->reader, sample);
	worker->visitor->sample(worker->visitor->context, worker->number, sample);
}

static struct error *visit_blocks(void *context, unsigned number, size_t job)
{
	struct worker *worker = (struct worker *)context + number;
	const struct recording *recording = worker->reader.recording;
	size_t first = job * BLOCKS_PER_JOB;
	size_t count = MIN(BLOCKS_PER_JOB, recording->index->blocks.count - first);
	worker->reader.bytes.size = 0;
	TRY(block_reader_read(&worker->reader, recording->index->blocks.items + first, count,
			      deliver, worker));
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
	struct worker workers[MAX_WORKERS];
	for (unsigned i = 0; i < MAX_WORKERS; i++)
		workers[i] = (struct worker){ { recording }, visitor, i };
	size_t blocks = recording->index->blocks.count;
	progress_begin(recording->progress, "resolving samples", blocks);
	struct error *error =
		parallel_run(howmany(blocks, BLOCKS_PER_JOB), visit_blocks, NULL, workers);
	for (unsigned i = 0; i < MAX_WORKERS; i++)
		block_reader_free(&workers[i].reader);
	return error;
}
