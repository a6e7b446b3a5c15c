/* Makes a recording: from the kernel's ring buffers to a perf.data file. */
#pragma once

#include "capture/sampling.h"

struct recorder_options {
	struct target_options target;
	struct takt_events events; /* none for the default */
	struct sampling_options sampling;
	const char *output; /* "-" for standard output */
	int compression;    /* a zstd level, or 0 */
};

void recorder_options_free(struct recorder_options *options);

struct recorder_summary {
	uint64_t samples; /* with context-switch records */
	uint64_t lost, throttles, bytes;
	uint64_t skipped_stacks; /* the unwinder could not keep up */
	bool copies_stacks;
	bool had_room; /* in every buffer, so any loss has another cause */
};

struct recorder;

/*
 * Opens the events and the file, and forks `program`, which may be empty, without running it yet.
 * `command_line` is stored in the recording. Call recorder_close() even if this fails.
 */
MUST_CHECK struct error *recorder_open(const struct recorder_options *options, char **program,
				       char **command_line, struct warnings *warnings,
				       struct recorder **out);

/* Records until the program or the target ends, or a signal says to stop. */
MUST_CHECK struct error *recorder_run(struct recorder *recorder);

/* After recorder_run(): waits for the copies of binaries, and completes the file. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, struct recorder_summary *out);

/* Ends the program if it still runs. Returns its exit status, or 0 if there was none. */
int recorder_close(struct recorder *recorder);
