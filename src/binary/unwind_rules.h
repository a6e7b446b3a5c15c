/* How to step from a function to its caller, by .eh_frame and .debug_frame. Thread-safe. */
#pragma once

#include "binary/binary.h"

/* By DWARF's numbers: 17 on x86-64, and on arm64 x0 to x30, sp and pc. */
enum {
	UNWIND_REGISTERS = 33,
	UNWIND_CFA = UNWIND_REGISTERS
};

struct unwind_operation {
	uint8_t code; /* DW_OP_... */
	uint64_t first, second;
};

/* `base` plus `offset` or, if it has operations, their result. */
struct unwind_value {
	uint8_t target;	 /* the caller's register that this restores */
	uint8_t base;	 /* a register or UNWIND_CFA */
	bool is_address; /* of the value, on the stack */
	uint8_t operation_count;
	int32_t offset;
	const struct unwind_operation *operations;
};

enum unwind_rule_kind {
	RULE_NONE,	/* the tables do not cover this address */
	RULE_DATA,	/* it is not in the file's code */
	RULE_STUB,	/* it is in a PLT without a table */
	RULE_CLONE,	/* in x86-64 glibc's clone(), which has no table where two threads return */
	RULE_OUTERMOST, /* it has no caller */
	RULE_CALL,
	RULE_SIGNAL, /* the "caller" was interrupted */
};

struct unwind_rule {
	enum unwind_rule_kind kind;
	uint8_t return_register;
	uint8_t count;
	struct unwind_value cfa;     /* the caller's stack pointer */
	struct unwind_value saved[]; /* other registers keep their values */
};

/* Never NULL, and valid as long as the set. Callers should cache it: this takes a lock. */
const struct unwind_rule *binary_find_unwind_rule(struct binary *binary, uint64_t offset);
/* Frees the rules found so far, which nothing may use any more. */
void binary_forget_unwind_rules(struct binary *binary);
