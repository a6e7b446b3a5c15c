/* A recording's samples, added up for each distinct task and stack. */
#pragma once

#include "perfdata/sample.h"
#include "profile/entries.h"
#include "profile/filter.h"
#include "profile/quality.h"

/* What tells entries apart, beside the event and the sampled function. Less is faster. */
struct profile_options {
	bool by_comm, by_pid, by_tid, by_cpu;
	uint32_t most_slices; /* of time, at least 2; or 0 to keep no times */
	bool by_instruction;  /* each caller's frame is split by address; not `with_inlines` */
	bool by_offset;	      /* the sampled address */
	bool by_line;	      /* each frame is split by source line */
	bool with_stacks;
	bool with_inlines;     /* in those stacks */
	bool marks_truncation; /* a stack that was cut short ends in a frame that says so */
	size_t most_bytes;     /* for entries with stacks; 0 for no limit */
	const atomic_bool *is_unwanted; /* NULL, or a flag by which another thread ends the work */
	struct sample_filter filter;
};

/* What the options do not ask for is NULL or NO_ID, as is what the recording does not say. */
struct profile_task {
	const char *comm; /* equal names have equal pointers */
	uint32_t pid, tid, cpu;
	uint32_t slice; /* 0 unless `most_slices` */
};

enum time_basis {
	TIME_UNKNOWN,	/* the event does not measure time */
	TIME_MEASURED,	/* a clock event */
	TIME_ESTIMATED, /* cycles, at the rate that the recording shows */
};

struct event_profile {
	const struct event *event;
	entry_list entries;	  /* in no fixed order */
	uint64_t samples, period; /* that passed the filter */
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
	bool is_abandoned;	   /* for `most_bytes` or `is_unwanted`; then it has no events */
	struct quality quality;
	struct stack_table stacks;
};

/* `replay` must outlive the profile. */
MUST_CHECK struct error *profile_build(struct profile *out, const struct replay *replay,
				       const struct profile_options *options);
/* Also takes a profile that is all zeros. */
void profile_free(struct profile *profile);

/*
 * Appends the sampled function and then its callers, and returns how many frames that is. With
 * inlines, each comes after the frames inlined into it. A mark of truncation comes last.
 */
static inline uint32_t profile_spell_stack(const struct profile *profile,
					   const struct profile_entry *entry, frame_list *out)
{
	size_t start = out->count;
	VEC_PUSH(out, entry->leaf);
	for (stack_id at = entry->callers; at;) {
		struct stack_node node = stack_table_at(&profile->stacks, at);
		VEC_PUSH(out, node.frame);
		at = node.callers;
	}
	return (uint32_t)(out->count - start);
}
