/* Printable names of threads and functions, each made once. Every worker has its own. */
#pragma once

#include "base/map.h"
#include "profile/resolver.h"

struct text_span {
	uint32_t start, size; /* within `text` */
};

struct frame_text {
	struct text_span label; /* " name"; its size is 0 until it is made */
	struct text_span dso;	/* " (path)" */
	struct text_span line;	/* "  FILE:LINE", or else "  binary"; made when wanted */
	bool has_function;
	uint64_t function_start;
};

/* All zeros, but for `table`, is empty. */
struct script_names {
	const struct frame_table *table;
	struct buffer text;
	VEC(struct frame_text) frames; /* by frame_id */
	VEC(struct text_span) comms;
	struct map comm_by_address;
	struct map frame_by_binary; /* the first, whose `dso` the others share */
};

/* Right-aligned in `width` bytes. A thread that was never named is ":TID". */
void script_add_comm(struct script_names *names, struct buffer *out, const char *comm, uint32_t tid,
		     unsigned width);

/* Adds whichever of sym, symoff, dso and dsoff are in `fields`, each after a space. */
void script_add_place(struct script_names *names, struct buffer *out,
		      const struct location *location, uint32_t fields);

/* Adds a line break and the source line, for a location that script_add_place() has seen. */
void script_add_srcline(struct script_names *names, struct buffer *out,
			const struct location *location);

/* Adds in perf's way the place, line and mark of a frame that is inlined at `location`. */
void script_add_inlined(struct script_names *names, struct buffer *out,
			const struct location *location, frame_id inlined, uint32_t fields);

/* Right-aligned in 16 columns. */
void script_add_address(struct buffer *out, uint64_t address);

/* A pid, tid or cpu, right-aligned; -1 for NO_ID. */
void script_add_id(struct buffer *out, uint32_t id, unsigned width, char fill);

void script_names_free(struct script_names *names);
