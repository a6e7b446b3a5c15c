/* Which samples count. An empty list lets all through. */
#pragma once

#include "base/parse.h"
#include "perfdata/recording.h"
#include "profile/frames.h"

struct sample_filter {
	name_list comms;
	name_list dsos;	   /* of the sampled address: base names or whole paths */
	name_list symbols; /* of the sampled address: as frame_add_label() gives them */
	id_list pids, tids, cpus;
	const char *time; /* in the syntax of perf's --time, or NULL */
	/* A further test of the sampled function, or NULL. Any thread may call it. */
	bool (*takes_frame)(const struct frame *frame, const void *context);
	const void *context;
};

struct time_range {
	uint64_t from, to; /* both included */
};

typedef VEC(struct time_range) time_ranges;

/*
 * The ranges of a --time value, in order and without overlaps; NULL means all time. Percentages are
 * of the span from the first to the last sample.
 */
MUST_CHECK struct error *parse_time_ranges(const char *text, const struct recording *recording,
					   time_ranges *out);
bool time_ranges_contain(const time_ranges *ranges, uint64_t time);
/* How much of the time from `start` to `end` lies in them. */
uint64_t time_ranges_cover(const time_ranges *ranges, uint64_t start, uint64_t end);

/* Equal parts of the time in which samples were taken. */
struct time_slices {
	uint64_t start, width;
	uint32_t count; /* at least 1 */
};

/* A few hundred at most, of a round width, over what a --time value lets through. */
MUST_CHECK struct error *time_slices_choose(struct time_slices *out, uint32_t most,
					    const char *time, const struct recording *recording);

static inline uint32_t time_slices_find(const struct time_slices *slices, uint64_t time)
{
	return time < slices->start
		       ? 0
		       : MIN((time - slices->start) / slices->width, slices->count - 1);
}

/* Fails if the filter asks for something that the recording's samples do not have. */
MUST_CHECK struct error *sample_filter_check(const struct sample_filter *filter,
					     const struct recording *recording);
bool sample_filter_takes_comm(const struct sample_filter *filter, const char *comm, uint32_t tid);
bool sample_filter_takes_frame(const struct sample_filter *filter, const struct frame *frame);
