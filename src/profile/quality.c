#include "profile/quality.h"

enum {
	NOTABLE_PERCENT = 5,
	NOTABLE_PERIODS = 5,
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Two recordings can share a file, which may then have been read for the other alone. */
static bool lost_names_to_mismatch(const struct replay *replay, struct binary *binary)
{
	return binary_state(binary) == BINARY_MISMATCHED &&
	       (binary_kind(binary) != BINARY_FILE ||
		frame_table_has(replay->frames, &(struct frame){ binary }));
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
		struct binary *binary = binary_set_at(replay->binaries, i);
		if (!lost_names_to_mismatch(replay, binary))
			continue;
		const char *path = binary_path(binary);
		if (intern(&listed, path, strlen(path)) == quality->mismatched_binaries.count)
			VEC_PUSH(&quality->mismatched_binaries, path);
	}
	VEC_SORT(&quality->mismatched_binaries, compare_paths);
}

void quality_describe_coverage(struct quality *quality, const struct event *event, uint64_t samples,
			       double sampled_ns)
{
	if (quality->coverage.cpu_ns || !event->running_ns)
		return;
	double whole = (double)event->running_ns;
	uint64_t unsampled = sampled_ns < whole ? event->running_ns - (uint64_t)sampled_ns : 0;
	double period = samples ? sampled_ns / (double)samples : 0;
	quality->coverage = (struct coverage){
		event->running_ns,
		unsampled,
		(double)unsampled > MAX(whole * NOTABLE_PERCENT / 100, period * NOTABLE_PERIODS),
		event->attr.exclude_kernel,
		event->attr.exclude_user,
	};
}

void quality_free(struct quality *quality)
{
	VEC_FREE(&quality->mismatched_binaries);
}
