/* Turns the user's wishes into the attributes of sampling events. */
#pragma once

#include "base/warnings.h"
#include "capture/target.h"
#include "lib/events.h"

enum call_graph {
	CALL_GRAPH_BEST, /* the most complete stacks that takt can record */
	CALL_GRAPH_FP,
	CALL_GRAPH_NONE,
};

#define DEFAULT_FREQUENCY 4000
#define FREQUENCY_MAX UINT64_MAX

/* All zeros gives the defaults. */
struct sampling_options {
	uint64_t frequency, period;
	uint64_t buffer_bytes; /* for each CPU: a power of two, and at least a page */
	enum call_graph call_graph;
	bool sample_cpu;
	bool ignores_code; /* no mappings are recorded, and no binaries kept */
};

MUST_CHECK struct error *sampling_check(const struct takt_events *events);

/* The first event also carries the records of names, mappings, forks and exits. */
void sampling_configure(struct takt_events *events, const struct sampling_options *options,
			const struct target *target, struct warnings *warnings);
