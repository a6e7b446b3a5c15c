/* Every sample as text, in time order and in the layout of `perf script`. */
#pragma once

#include "profile/filter.h"
#include "profile/replay.h"
#include "render/script_fields.h"

struct script_options {
	struct script_fields fields;
	struct sample_filter filter;
	uint64_t max_stack; /* 0 for no limit */
	bool hides_stacks, hides_inlines, in_nanoseconds;
	bool time_from_start, time_from_previous;
};

struct script_totals {
	uint64_t samples, truncated_stacks; /* of those printed */
};

/* Writes `preamble`, unless the options are refused, and then the samples to `fd`. */
MUST_CHECK struct error *script_write(int fd, const struct buffer *preamble,
				      const struct replay *replay,
				      const struct script_options *options,
				      struct script_totals *totals);
