#pragma once

#include "profile/replay.h"

/* How far to trust a result. The three counts of samples are of those that passed the filter. */
struct quality {
	bool complete, has_hardware_trace;
	uint64_t lost_samples, throttles;
	uint64_t samples;
	uint64_t unresolved_samples; /* the sampled function has no name; if `has_resolved` */
	uint64_t truncated_stacks;   /* known only if `has_read_stacks` */
	bool has_resolved, has_read_stacks;
	/* Of the whole recording, whatever the filter. */
	struct coverage {
		uint64_t cpu_ns;       /* as the kernel counted it; 0 if unknown */
		uint64_t unsampled_ns; /* the part that no sample stands for */
		bool is_notable;       /* more than rounding to whole periods explains */
		bool omits_kernel, omits_user;
	} coverage;
	VEC(const char *) mismatched_binaries; /* paths, sorted */
};

/* Fills all but the counts of samples and the coverage. Call it once the samples are resolved. */
void quality_describe_recording(struct quality *quality, const struct replay *replay);
/* The arguments sum up all the event's samples. The first event that can tell is used. */
void quality_describe_coverage(struct quality *quality, const struct event *event, uint64_t samples,
			       double sampled_ns);
void quality_free(struct quality *quality);
