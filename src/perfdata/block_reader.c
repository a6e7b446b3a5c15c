#include "perfdata/block_reader.h"

#include "base/file.h"

enum {
	LARGEST_GAP = 4 << 10
}; /* cheaper to read through than to skip */

void block_reader_free(struct block_reader *reader)
{
	buffer_free(&reader->bytes);
	buffer_free(&reader->deferred);
	map_free(&reader->value_by_stream);
	VEC_FREE(&reader->values);
}

static void load_baselines(struct block_reader *reader, const struct block *block)
{
	const struct baseline *baselines =
		reader->recording->index->baselines.items + block->first_baseline;
	map_free(&reader->value_by_stream);
	reader->values.count = 0;
	for (uint32_t i = 0; i < block->baseline_count; i++) {
		map_put(&reader->value_by_stream, baselines[i].stream, i);
		VEC_PUSH(&reader->values, baselines[i].value);
	}
}

static void sink_counters(struct block_reader *reader, const struct sample *sample,
			  const uint8_t *record, sample_sink *sink, void *context)
{
	for (size_t i = 0; i < sample_counter_count(sample); i++) {
		struct counter counter = sample_counter_at(sample, i);
		uint32_t number =
			map_get(&reader->value_by_stream, counter_stream(sample, counter));
		if (number == MAP_ABSENT)
			continue;
		struct sample own = *sample;
		uint64_t before = reader->values.items[number];
		reader->values.items[number] = counter.value;
		/* A smaller value is that of a new thread with a reused id. */
		own.period = counter.value >= before ? counter.value - before : counter.value;
		own.event = event_of_id(reader->recording, counter.id);
		if (own.period && own.event)
			sink(context, &own, record);
	}
}

static void sink_block(struct block_reader *reader, const struct block *block, const uint8_t *bytes,
		       sample_sink *sink, void *context)
{
	const struct recording *recording = reader->recording;
	bool is_timed = recording->index->is_timed;
	uint64_t number = block->first_number;
	if (block->baseline_count)
		load_baselines(reader, block);
	/* The checks are made again, because the file may have changed since the scan. */
	for (const uint8_t *end = bytes + block->size;
	     end - bytes >= (ptrdiff_t)sizeof(struct perf_event_header);) {
		const uint8_t *record = bytes;
		struct perf_event_header header = record_header(record);
		if (header.size < sizeof(header) || header.size > end - record)
			return;
		bytes += header.size;
		struct sample sample;
		if (UNLIKELY(reader->with_switches) && is_switch_record(header.type) && is_timed) {
			decode_trailer(recording, record, &sample);
			sample.moment = sample.time;
			sink(context, &sample, record);
		}
		if (header.type != PERF_RECORD_SAMPLE || !decode_sample(recording, record, &sample))
			continue;
		sample.moment = is_timed ? sample.time : number;
		number++;
		if (UNLIKELY(sample.counters.count) && sample_counter_count(&sample))
			sink_counters(reader, &sample, record, sink, context);
		else
			sink(context, &sample, record);
	}
}

static bool lie_together(const struct block *a, const struct block *b)
{
	return a->fd == b->fd && b->offset - (a->offset + a->size) <= LARGEST_GAP;
}

struct error *block_reader_read(struct block_reader *reader, const struct block *blocks,
				size_t count, sample_sink *sink, void *context)
{
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && lie_together(&blocks[end - 1], &blocks[end]);)
			end++;
		uint64_t offset = blocks[first].offset;
		size_t size = blocks[end - 1].offset + blocks[end - 1].size - offset;
		uint8_t *bytes = (uint8_t *)buffer_reserve(&reader->bytes, size);
		ssize_t got = file_read_at(blocks[first].fd, bytes, size, offset);
		if (got < 0)
			return error_errno("cannot read %s", reader->recording->name);
		if ((size_t)got < size)
			return error_new("%s shrank while takt was reading it",
					 reader->recording->name);
		reader->bytes.size += size;
		for (size_t i = first; i < end; i++)
			sink_block(reader, &blocks[i], bytes + (blocks[i].offset - offset), sink,
				   context);
	}
	return NULL;
}

void block_reader_add_deferred(struct block_reader *reader, struct sample *sample)
{
	const struct sample_index *index = reader->recording->index;
	struct words chain = sample->callchain;
	if (chain.count < 2 || word_at(chain, chain.count - 2) != CONTEXT_USER_DEFERRED)
		return;
	uint32_t found = map_get(&index->deferred_by_cookie,
				 deferred_key(word_at(chain, chain.count - 1), sample->tid));
	if (found == MAP_ABSENT)
		return;
	const struct deferred_chain *deferred = &index->deferred.items[found];
	size_t size = 8 * (size_t)deferred->count;
	uint8_t *bytes = (uint8_t *)buffer_reserve(&reader->deferred, size);
	if (file_read_at(deferred->fd, bytes, size, deferred->offset) == (ssize_t)size)
		sample->deferred = (struct words){ bytes, deferred->count };
}
