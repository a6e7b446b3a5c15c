/* One function's samples, by instruction, basic block, loop and source line. */
#pragma once

#include "analysis/entry_index.h"
#include "analysis/loops.h"
#include "binary/code.h"
#include "binary/source.h"

struct cost {
	uint64_t samples, period;
};

static inline void cost_add(struct cost *sum, struct cost more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* A cost of 0 for each of the profile's events. Each `costs` below is such an array. */
struct cost *costs_new(struct arena *storage, const struct profile *profile);

struct annotated_instruction {
	const struct instruction *code;
	struct source_line source;	   /* `file` is NULL without debug information */
	const struct inline_call *inlined; /* or NULL */
	uint32_t target; /* the instruction that it jumps to in this function, or NO_INDEX */
	uint32_t block, loop,
		line; /* indexes; `loop` is the innermost, and the last two may be NO_INDEX */
	struct cost *costs;
};

struct annotated_block {
	uint32_t first, count; /* of its instructions */
	struct cost *costs;
};

/* A loop, which may have several entries. Its blocks need not lie together. */
struct annotated_loop {
	uint32_t header;	    /* its first instruction */
	uint32_t outer;		    /* or NO_INDEX; an outer loop comes before its inner ones */
	uint32_t depth;		    /* 1 for an outermost loop */
	uint32_t instruction_count; /* this and `costs` include its inner loops */
	struct source_line source;  /* where it starts in the source, if known */
	struct cost *costs;
};

struct annotated_line {
	struct source_line source;
	const char *text; /* NULL if the source file is not at hand or is not the one compiled */
	struct cost *costs;
};

/* All zeros is empty. */
struct annotation {
	const struct profile *profile;
	const struct frame *frame;
	struct cost *costs; /* equal to the function's figures in a report, and to the instructions'
			       sum */
	VEC(struct annotated_instruction) instructions;
	VEC(struct annotated_block) blocks;
	VEC(struct annotated_loop) loops;
	VEC(struct annotated_line) lines; /* by file and line */
	struct code code;
	struct arena storage;
};

struct annotation_options {
	enum code_syntax syntax;
	bool with_source_text;
};

/* The profile must be `by_offset`, and outlive the annotation. Fails if the code is not at hand. */
MUST_CHECK struct error *annotation_build(struct annotation *out, const struct entry_index *entries,
					  frame_id function,
					  const struct annotation_options *options);
void annotation_free(struct annotation *annotation);

bool costs_have_samples(const struct annotation *annotation, const struct cost *costs);
/* The largest share that `costs` have of the function's period, for any event. */
double costs_heat(const struct annotation *annotation, const struct cost *costs);
