#include "perfdata/tracepoint_expr.h"

static uint64_t narrow(uint64_t value, struct integer_type type)
{
	return integer_narrow(value, type.size, type.is_signed);
}

static uint64_t divide(const struct expr *expr, uint64_t a, uint64_t b, struct expr_input *input)
{
	bool wants_quotient = expr->operation == '/';
	if (!b) {
		input->failed = true;
		return 0;
	}
	if (!expr->operand_type.is_signed)
		return wants_quotient ? a / b : a % b;
	if (b == UINT64_MAX) /* the most negative number over -1 would trap */
		return wants_quotient ? -a : 0;
	return wants_quotient ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b;
}

// NOLINTBEGIN(misc-no-recursion): the parser bounds the height of a tree
static uint64_t evaluate_binary(const struct expr *expr, struct expr_input *input)
{
	uint64_t a = narrow(expr_evaluate(expr->operands[0], input), expr->operand_type);
	if (expr->operation == (a ? OP_OR : OP_AND))
		return a != 0;
	uint64_t b = narrow(expr_evaluate(expr->operands[1], input), expr->operand_type);
	bool is_signed = expr->operand_type.is_signed;
	int order = is_signed ? COMPARE((int64_t)a, (int64_t)b) : COMPARE(a, b);
	switch (expr->operation) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
	case '%':
		return divide(expr, a, b, input);
	case '&':
		return a & b;
	case '|':
		return a | b;
	case '^':
		return a ^ b;
	case OP_SHIFT_LEFT:
		return a << (b & 63);
	case OP_SHIFT_RIGHT:
		return is_signed ? (uint64_t)((int64_t)a >> (b & 63)) : a >> (b & 63);
	case '<':
		return order < 0;
	case '>':
		return order > 0;
	case OP_LESS_EQUAL:
		return order <= 0;
	case OP_MORE_EQUAL:
		return order >= 0;
	case OP_EQUAL:
		return order == 0;
	case OP_UNEQUAL:
		return order != 0;
	default: /* && or ||, which the left side did not decide */
		return b != 0;
	}
}

uint64_t expr_evaluate(const struct expr *expr, struct expr_input *input)
{
	const struct expr *const *operands = expr->operands;
	struct raw_bytes contents = { 0 };
	uint64_t value = 0;
	switch (expr->kind) {
	case EXPR_ITEM:
		value = operands[0] ? expr_evaluate(operands[0], input) : 0;
		if (!tracepoint_read_number(expr->field, input->raw, value, &value))
			input->failed = true;
		return value;
	case EXPR_LENGTH:
		if (!tracepoint_read_bytes(expr->field, input->raw, &contents))
			input->failed = true;
		return contents.size;
	case EXPR_CAST:
		return narrow(expr_evaluate(operands[0], input), expr->type);
	case EXPR_BINARY:
		return narrow(evaluate_binary(expr, input), expr->type);
	case EXPR_CHOICE:
		value = expr_evaluate(operands[expr_evaluate(operands[0], input) ? 1 : 2], input);
		return narrow(value, expr->type);
	default:
		return expr->number;
	}
}
// NOLINTEND(misc-no-recursion)
