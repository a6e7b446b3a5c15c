/* Runs a program with memory for its regions, and reads that memory until the program ends. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"
#include "capture/region_reader.h"

struct region_options {
	struct takt_events events;
	uint64_t megabytes; /* for totals */
	bool no_cpu_time, wants_trace;
};

enum {
	REGION_MAX_MEGABYTES = REGION_MAX_CHUNKS / ((1 << 20) / REGION_CHUNK_SIZE)
};

struct region_outcome {
	struct region_losses losses;
	uint64_t elapsed_ns;
	int exit_status;
	bool makes_system_calls; /* an attached thread's regions may */
};

/* `warnings` may be NULL. */
MUST_CHECK struct error *region_run(const struct region_options *options, char **program,
				    struct region_visitor visitor, struct warnings *warnings,
				    struct region_outcome *outcome);
