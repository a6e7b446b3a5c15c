/* Turns the user's wishes into the attributes of sampling events. */
#pragma once

#include "base/warnings.h"
#include "capture/target.h"
#include "lib/events.h"

enum call_graph {
	CALL_GRAPH_BEST,    /* unwound, but by frame pointers for events that may come too fast */
	CALL_GRAPH_UNWOUND, /* while recording */
	CALL_GRAPH_DWARF,   /* registers and stack copies are stored */
	CALL_GRAPH_FP,
	CALL_GRAPH_NONE,
};

#define DEFAULT_FREQUENCY 4000
#define STACK_COPY_FREQUENCY 999 /* the default where samples copy the stack */
#define FREQUENCY_MAX UINT64_MAX

enum {
	MOST_STACK_BYTES = 65528, /* a record has 16 bits for its size */
	FEWEST_COPIES_IN_BUFFER = 4,
};

/* All zeros gives the defaults. */
struct sampling_options {
	uint64_t frequency, period;
	uint64_t buffer_bytes; /* for each CPU: a power of two, and at least a page */
	enum call_graph call_graph;
	uint32_t stack_bytes; /* for CALL_GRAPH_DWARF */
	bool sample_cpu;
	bool ignores_code; /* no mappings are recorded, and no binaries kept */
};

MUST_CHECK struct error *sampling_check(const struct takt_events *events);

/* The bytes a second that stack copies may take in the buffer of a busy CPU. */
uint64_t sampling_stack_rate(const struct takt_events *events);

/* The first event also carries the records of names, mappings, forks and exits. */
void sampling_configure(struct takt_events *events, const struct sampling_options *options,
			const struct target *target, struct warnings *warnings);
