/* A function's machine code, disassembled. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "binary/binary.h"

enum code_syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL
};

enum instruction_flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* a jump that may not be taken */
	FLOW_END,    /* a return or a trap */
};

struct instruction {
	uint64_t address; /* as objdump shows it */
	uint64_t target;  /* of a call, jump or branch, if `has_target` */
	const char *text; /* with calls and data references named; not yet escaped */
	uint8_t size;
	bool has_target;
	enum instruction_flow flow;
};

/* All zeros is empty. */
struct code {
	/* In order, and covering the whole function: bytes that are no instruction are "(bad)",
	 * or on arm64 ".inst". */
	VEC(struct instruction) instructions;
	struct arena storage;
};

/*
 * Fails, saying why, unless an image that matches the recording is at hand. `out` is overwritten.
 * `syntax` matters only for x86. Thread-safe.
 */
MUST_CHECK struct error *binary_disassemble(struct binary *binary, const struct function *function,
					    enum code_syntax syntax, struct code *out);
void code_free(struct code *code);
