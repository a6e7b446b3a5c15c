/* One event in pprof's model. Texts are numbers in `strings`, and an id is an index plus 1. */
#pragma once

#include "analysis/export.h"

struct pprof_mapping {
	uint64_t start, limit, file_offset; /* all 0 if its locations have no addresses */
	uint32_t path, build_id;
	bool has_functions, has_lines;
};

struct pprof_function {
	uint32_t name, system_name, file;
};

struct pprof_line {
	uint32_t function, line;
};

struct pprof_location {
	uint64_t address;
	uint32_t mapping;
	uint32_t lines_end; /* its `lines` follow those of the location before it */
};

struct pprof_unit {
	uint32_t type, unit;
};

struct pprof {
	const struct profile *profile;
	const struct event_profile *source; /* its entries are the samples */
	struct intern_table strings;
	struct intern_table functions; /* of struct pprof_function */
	VEC(struct pprof_location) locations;
	VEC(struct pprof_line) lines; /* for each location, the innermost inlined function first */
	VEC(struct pprof_mapping) mappings;
	uint32_t *leaf_locations;   /* location ids, by entry */
	uint32_t *caller_locations; /* and by frame */
	uint32_t *thread_names;	    /* by task */
	uint32_t thread_key, pid_key, tid_key;
	struct pprof_unit samples, weight;
	uint64_t period;
	uint64_t duration_ns; /* for the caller to set */
	struct pprof_builder *builder;
};

/*
 * Makes all that the samples refer to by number. The profile needs `by_offset` and
 * `by_instruction`, and not `with_inlines`: a location holds those itself. `out` must not move.
 */
void pprof_build_samples(struct pprof *out, const struct profile *profile,
			 const struct event_profile *source, bool with_inlines);
/* Fills `mappings`, `locations` and the other tables. The samples may be read meanwhile. */
void pprof_build_tables(struct pprof *pprof);
void pprof_free(struct pprof *pprof);
