#pragma once

#include "profile/replay.h"

/* How far to trust a result. The three counts of samples are of those that passed the filter. */
struct quality {
	bool complete, has_hardware_trace;
	uint64_t lost_samples, throttles;
	uint64_t samples;
	uint64_t unresolved_samples; /* the sampled function has no name */
	uint64_t truncated_stacks;
	VEC(const char *) mismatched_binaries; /* paths, sorted */
};

/* Fills all but the three counts of samples. Call it once the samples are resolved. */
void quality_describe_recording(struct quality *quality, const struct replay *replay);
void quality_free(struct quality *quality);
