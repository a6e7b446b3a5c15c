/* Reads blocks back as samples. Each worker has its own. */
#pragma once

#include "perfdata/index.h"

/* All zeros but `recording` is ready for use. */
struct block_reader {
	const struct recording *recording;
	bool with_switches;
	struct buffer bytes;
	struct buffer deferred;
	struct map value_by_stream;
	VEC(uint64_t) values;
};

typedef void sample_sink(void *context, struct sample *sample, const uint8_t *record);

void block_reader_free(struct block_reader *reader);

/*
 * Appends `count` blocks to `bytes`, with one read for those that lie together, and gives their
 * samples to `sink` in file order. Samples are complete but for their deferred call chains.
 */
MUST_CHECK struct error *block_reader_read(struct block_reader *reader, const struct block *blocks,
					   size_t count, sample_sink *sink, void *context);

/* Fetches the user part of a call chain that the kernel delivered later. Valid until the next. */
void block_reader_add_deferred(struct block_reader *reader, struct sample *sample);
