/* A recording's samples, added up for each distinct task and stack. */
#pragma once

#include "perfdata/sample.h"
#include "profile/filter.h"
#include "profile/quality.h"

/* What tells entries apart, beside the event and the sampled function. Less is faster. */
struct profile_options {
	bool by_comm, by_pid, by_tid, by_cpu;
	uint32_t most_slices; /* of time, at least 2; or 0 to keep no times */
	bool by_instruction;  /* each frame is split by address */
	bool by_offset;	      /* the sampled address */
	bool by_line;	      /* each frame is split by source line */
	bool with_stacks;
	bool with_inlines;     /* in those stacks */
	bool marks_truncation; /* a stack that was cut short ends in a frame that says so */
	size_t most_bytes;     /* for entries with stacks; 0 for no limit */
	struct sample_filter filter;
};

/* What the options do not ask for is NULL or NO_ID, as is what the recording does not say. */
struct profile_task {
	const char *comm; /* equal names have equal pointers */
	uint32_t pid, tid, cpu;
	uint32_t slice; /* 0 unless `most_slices` */
};

struct profile_entry {
	/*
	 * The sampled function, then its callers. `with_inlines`, each comes after the frames that
	 * are inlined into it. If `is_truncated`, the last frame is the mark that says so.
	 */
	const frame_id *frames;
	uint32_t depth;	   /* at least 1 */
	uint32_t task;	   /* index into the profile's `tasks` */
	frame_id self;	   /* the sampled function: never inlined, and on the sampled line */
	bool is_truncated; /* only with `marks_truncation` */
	uint64_t samples, period;
	uint64_t offset;       /* of the sampled address in its binary; 0 unless `by_offset` */
	double period_squares; /* the sum over its samples, which tells their noise */
};

enum time_basis {
	TIME_UNKNOWN,	/* the event does not measure time */
	TIME_MEASURED,	/* a clock event */
	TIME_ESTIMATED, /* cycles, at the rate that the recording shows */
};

struct event_profile {
	const struct event *event;
	VEC(struct profile_entry) entries; /* in no fixed order */
	uint64_t samples, period;	   /* that passed the filter */
	/* The whole that shares refer to: as in perf, all within the filter's CPUs and times. */
	uint64_t unfiltered_samples, unfiltered_period;
	bool has_stacks; /* the recording has call chains for it, whether or not they were kept */
	enum time_basis time_basis;
	double ns_per_period;
};

struct profile {
	const struct replay *replay;
	VEC(struct event_profile) events; /* all but dummy events, in the recording's order */
	VEC(struct profile_task) tasks;
	uint64_t duration_ns;	   /* wall time; 0 if the recording has no timestamps */
	struct time_slices slices; /* only with `most_slices` */
	bool is_too_large;	   /* for `most_bytes`; then it has no events */
	struct quality quality;
	struct arena storage;
};

/* `replay` must outlive the profile. */
MUST_CHECK struct error *profile_build(struct profile *out, const struct replay *replay,
				       const struct profile_options *options);
/* Also takes a profile that is all zeros. */
void profile_free(struct profile *profile);
