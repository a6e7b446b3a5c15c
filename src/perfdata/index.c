/* Cuts the samples into blocks as the scan meets them. */
#include "perfdata/loader.h"

enum {
	/* Small enough that a stretch of time needs little beside its own samples. */
	USUAL_BLOCK = 16 << 10,
	/* Further into a file, the list of blocks would outweigh that. */
	LARGE_BLOCK = 32 << 10,
	LARGE_BLOCKS_FROM = 64 << 20,
	/* A block ends early where time steps back, which is where another CPU's samples begin. */
	SMALLEST_BLOCK = 2 << 10,
};

static __attribute__((noinline)) struct block *start_block(struct recording *recording,
							   uint64_t time, int fd, uint64_t offset)
{
	struct sample_index *index = recording->index;
	index->block_is_closed = false;
	VEC_PUSH(&index->blocks, (struct block){ .fd = fd,
						 .offset = offset,
						 .earliest = time,
						 .latest = time,
						 .first_number = recording->totals.samples,
						 .first_baseline = index->baselines.count });
	return VEC_LAST(&index->blocks);
}

static inline struct block *block_for(struct recording *recording, uint64_t time, int fd,
				      uint64_t offset)
{
	struct sample_index *index = recording->index;
	if (LIKELY(index->blocks.count && !index->block_is_closed)) {
		struct block *last = VEC_LAST(&index->blocks);
		uint64_t size = offset - last->offset;
		uint64_t most = offset < LARGE_BLOCKS_FROM ? USUAL_BLOCK : LARGE_BLOCK;
		if (LIKELY(last->fd == fd && size < (time < last->latest ? SMALLEST_BLOCK : most)))
			return last;
	}
	return start_block(recording, time, fd, offset);
}

static inline __attribute__((always_inline)) struct block *add_to_block(struct recording *recording,
									const struct sample *sample,
									const uint8_t *record,
									int fd, uint64_t offset)
{
	struct block *block = block_for(recording, sample->time, fd, offset);
	block->size = (uint32_t)(offset - block->offset) + record_header(record).size;
	block->earliest = MIN(block->earliest, sample->time);
	block->latest = MAX(block->latest, sample->time);
	if (sample->cpu < MAX_CPUS) {
		while (UNLIKELY(recording->cpus.count <= sample->cpu))
			VEC_PUSH(&recording->cpus, (struct cpu_activity){ 0 });
		recording->cpus.items[sample->cpu].last_time = sample->time;
	}
	return block;
}

void index_switch(struct loader *loader, const uint8_t *record, int fd, uint64_t offset)
{
	struct sample trailer;
	load_trailer(loader, record, &trailer);
	if (trailer.time) {
		add_to_block(loader->recording, &trailer, record, fd, offset);
		loader->recording->totals.switch_records++;
		loader->recording->totals.has_cpu_wide_switches |=
			record_header(record).type == PERF_RECORD_SWITCH_CPU_WIDE;
	}
}

/* A counter's period is its advance since the last sample, which may lie in an earlier block. */
static void track_counters(struct loader *loader, const struct sample *sample, struct block *block)
{
	struct sample_index *index = loader->recording->index;
	for (size_t i = 0; i < sample_counter_count(sample); i++) {
		struct counter counter = sample_counter_at(sample, i);
		uint64_t stream = counter_stream(sample, counter);
		uint32_t number = map_get(&loader->counter_by_stream, stream);
		if (number == MAP_ABSENT) {
			number = (uint32_t)loader->counter_totals.count;
			map_put(&loader->counter_by_stream, stream, number);
			VEC_PUSH(&loader->counter_totals, (struct counter_total){ 0 });
		}
		struct counter_total *total = &loader->counter_totals.items[number];
		if (total->seen_in != index->blocks.count) {
			if (index->baselines.count == UINT32_MAX)
				out_of_memory();
			VEC_PUSH(&index->baselines, (struct baseline){ stream, total->value });
			block->baseline_count++;
		}
		*total = (struct counter_total){ counter.value, index->blocks.count };
	}
}

void index_sample(struct loader *loader, const uint8_t *record, int fd, uint64_t offset)
{
	struct recording *recording = loader->recording;
	const struct event *event = event_of_record(recording, record);
	struct cycle_rate *rate = event ? loader->cycle_rates.items[event->index] : NULL;
	/* This pass runs on one thread, so it reads no more than it must. */
	bool peeks = event && event->offsets.rest && !rate;
	struct sample sample;
	if (UNLIKELY(!event || !(peeks ? sample_peek(event, record, &sample)
				       : sample_parse(event, record, &sample)))) {
		loader->damaged_records++;
		return;
	}
	struct block *block = add_to_block(recording, &sample, record, fd, offset);

	struct recording_totals *totals = &recording->totals;
	totals->samples++;
	if (LIKELY(sample.time))
		totals->first_sample_time = MIN(totals->first_sample_time, sample.time);
	totals->last_sample_time = MAX(totals->last_sample_time, sample.time);
	recording->events.items[event->index].sample_records++;
	if (rate)
		cycle_rate_add(rate, &sample);
	if (UNLIKELY(!peeks && sample.counters.count))
		track_counters(loader, &sample, block);
}

void index_deferred_chain(struct loader *loader, const uint8_t *record, int fd, uint64_t offset)
{
	struct sample_index *index = loader->recording->index;
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));
	struct sample trailer;
	in.end -= load_trailer(loader, record, &trailer);
	uint64_t cookie = cursor_u64(&in);
	uint64_t count = cursor_u64(&in);
	const uint8_t *addresses = cursor_take_array(&in, count, 8);
	if (!addresses || in.overran) {
		loader->damaged_records++;
		return;
	}
	map_put(&index->deferred_by_cookie, deferred_key(cookie, trailer.tid),
		(uint32_t)index->deferred.count);
	VEC_PUSH(&index->deferred,
		 (struct deferred_chain){ fd, (uint32_t)count, offset + (addresses - record) });
}

void index_close_block(struct loader *loader)
{
	loader->recording->index->block_is_closed = true;
}

void finish_index(struct loader *loader)
{
	struct sample_index *index = loader->recording->index;
	struct recording_totals *totals = &loader->recording->totals;
	VEC_FOR_EACH(block, &index->blocks) {
		if (!index->is_timed) {
			block->earliest = block->first_number;
			block->latest =
				(block == VEC_LAST(&index->blocks) ? totals->samples
								   : block[1].first_number) -
				1;
		}
	}
	totals->last_time = MAX(totals->last_time, totals->last_sample_time);
	totals->first_time =
		MIN(MIN(totals->first_time, totals->first_sample_time), totals->last_time);
	totals->first_sample_time = MIN(totals->first_sample_time, totals->last_sample_time);
	/* Context switches stand in for the samples where there are none. */
	if (!totals->samples && totals->switch_records) {
		totals->first_sample_time = totals->first_time;
		totals->last_sample_time = totals->last_time;
	}
}
