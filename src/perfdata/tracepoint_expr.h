/* The C expressions in a tracepoint's print format, as trees that are safe to evaluate. */
#pragma once

#include "perfdata/tracepoint.h"

enum expr_kind {
	/* Integers. */
	EXPR_NUMBER,
	EXPR_ITEM,   /* of `field`, at index operand 0 */
	EXPR_LENGTH, /* of `field`, in bytes */
	EXPR_CAST,
	EXPR_BINARY,
	/* An integer or text, as its operands 1 and 2 are. */
	EXPR_CHOICE,
	/* Text. */
	EXPR_STRING,
	EXPR_BYTES,    /* the contents of `field` */
	EXPR_FLAGS,    /* the `names` of the bits in operand 0, joined by `text` */
	EXPR_SYMBOLIC, /* the one of `names` that equals operand 0 */
	EXPR_HEX,      /* operand 0 bytes of `field`, joined by `text` */
	EXPR_ARRAY,    /* operand 0 items of `field`, each of `number` bytes */
	EXPR_BITMASK,  /* `field`, in groups of 32 bits */
};

/* An operator of one character is that character. */
enum expr_operator {
	OP_SHIFT_LEFT = 256,
	OP_SHIFT_RIGHT,
	OP_LESS_EQUAL,
	OP_MORE_EQUAL,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_AND,
	OP_OR,
};

struct integer_type {
	uint8_t size; /* 0 for text */
	bool is_signed;
};

struct value_name {
	uint64_t value;
	const char *name;
	const struct value_name *next;
};

struct expr {
	enum expr_kind kind;
	struct integer_type type;
	struct integer_type operand_type; /* EXPR_BINARY computes in this */
	int operation;
	unsigned height;
	uint64_t number;
	const char *text;
	const struct tracepoint_field *field;
	const struct value_name *names;
	const struct expr *operands[3];
};

struct expr_argument {
	const struct expr *expr; /* NULL if it uses what only the kernel knows */
	uint64_t fields;	 /* a bit for each of the first 64 fields that it names */
};

typedef VEC(struct expr_argument) expr_arguments;

/* Compiles the print format: its string comes first in `out`. The trees live in `storage`. */
void expr_parse_print_format(const struct tracepoint *tracepoint, struct arena *storage,
			     expr_arguments *out);

struct expr_input {
	struct raw_bytes raw;
	bool failed; /* a field lay outside `raw`, or a divisor was 0 */
};

/* The value of an integer expression, by the rules of C. */
uint64_t expr_evaluate(const struct expr *expr, struct expr_input *input);
