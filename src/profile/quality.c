#include "profile/quality.h"

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void quality_describe_recording(struct quality *quality, const struct replay *replay)
{
	const struct recording_totals *totals = &replay->recording->totals;
	quality->complete = totals->complete;
	quality->has_hardware_trace = totals->has_hardware_trace;
	quality->lost_samples = totals->lost;
	quality->throttles = totals->throttles;

	AUTO(intern_free) struct intern_table listed = { 0 };
	for (size_t i = 0; i < binary_set_count(replay->binaries); i++) {
		const struct binary *binary = binary_set_at(replay->binaries, i);
		if (binary_state(binary) != BINARY_MISMATCHED)
			continue;
		const char *path = binary_path(binary);
		if (intern(&listed, path, strlen(path)) == quality->mismatched_binaries.count)
			VEC_PUSH(&quality->mismatched_binaries, path);
	}
	VEC_SORT(&quality->mismatched_binaries, compare_paths);
}

void quality_free(struct quality *quality)
{
	VEC_FREE(&quality->mismatched_binaries);
}
