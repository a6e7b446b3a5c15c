/* Reads the memory of lib/region_memory.h, trusting nothing in it: the program can write there. */
#pragma once

#include "base/memory.h"
#include "lib/region_memory.h"

struct region_source {
	uint32_t pid, tid;
	char process_name[REGION_COMM_SIZE + 1], name[REGION_COMM_SIZE + 1];
};

/* One region in one thread, or a part of that. */
struct region_totals {
	const char *name;
	uint64_t calls, unfinished, wall_ns, self_ns, cpu_ns, min_ns, max_ns;
	const uint64_t *values;		       /* NULL if they were not all counted */
	bool has_buckets;		       /* of every call */
	const uint64_t *octaves[OCTAVE_COUNT]; /* each NULL, or BUCKETS_PER_OCTAVE counts */
};

struct region_call {
	const char *name;
	uint64_t start_ns, wall_ns;
	bool has_ended;
};

/* What these are given is valid only during the call. */
struct region_visitor {
	void *context;
	void (*thread)(void *context, const struct region_source *source); /* before its totals */
	void (*totals)(void *context, const struct region_totals *totals);
	void (*call)(void *context, const struct region_source *source,
		     const struct region_call *call); /* only with a trace */
};

/* What the totals leave out. Complete after the last pass. */
struct region_losses {
	uint64_t dropped; /* calls that are in the totals but not in the trace */
	uint64_t uncounted, stray_ends;
	uint32_t processes, strangers, living_threads;
	bool is_damaged, is_user_only;
	char counter_error[512];
};

/* Set the first three and leave the rest zero. */
struct region_reader {
	struct region_header *header; /* the start of region_memory_size() bytes */
	struct region_settings settings;
	struct region_visitor visitor;

	struct region_losses losses;
	uint64_t calls, traced;
	size_t budget; /* bytes that this pass may still visit, so that loops end */
};

/*
 * Hands over full trace pages and the totals of dead threads, and frees their memory. The last
 * pass takes living threads too. Returns whether there was anything.
 */
bool region_reader_pass(struct region_reader *reader, bool is_last);
