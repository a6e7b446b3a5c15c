/* The feature sections that describe this machine and the recording. */
#pragma once

#include "perfdata/writer.h"

enum {
	WRITTEN_FEATURES = FEATURE_COMPRESSED + 1,
	/* What one compressed record expands to, at most. Even noise then fits a record. */
	COMPRESSED_SLICE = 60 << 10,
};

/* The size to write attributes with: no more than older readers take, unless a field needs it. */
uint32_t writer_attr_size(const struct writer_setup *setup);
void put_attr(struct buffer *out, const struct perf_event_attr *attr, uint32_t size);

/* Fills the features by number, and leaves those empty that do not apply. */
void writer_describe(const struct writer_setup *setup, struct buffer features[WRITTEN_FEATURES]);
