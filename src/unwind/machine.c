#include "unwind/machine.h"

#include <dwarf.h>

enum {
	STACK_DEPTH = 16
};

static bool read_operand(const struct machine *machine, const struct unwind_operation *operation,
			 uint64_t *out)
{
	unsigned code = operation->code;
	if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
		*out = code - DW_OP_lit0;
		return true;
	}
	if (code >= DW_OP_const1u && code <= DW_OP_consts) {
		*out = operation->first;
		return true;
	}
	if (code == DW_OP_call_frame_cfa)
		return machine_get(machine, UNWIND_CFA, out);
	bool is_short = code >= DW_OP_breg0 && code <= DW_OP_breg31;
	if ((!is_short && code != DW_OP_bregx) ||
	    !machine_get(machine, is_short ? code - DW_OP_breg0 : operation->first, out))
		return false;
	*out += is_short ? operation->first : operation->second;
	return true;
}

static bool combine(unsigned code, uint64_t *left, uint64_t right)
{
	switch (code) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_shr:
		*left = right < 64 ? *left >> right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_lt:
		*left = (int64_t)*left < (int64_t)right;
		return true;
	case DW_OP_drop:
		return true;
	default:
		return false;
	}
}

bool machine_evaluate(const struct machine *machine, const struct unwind_operation *operations,
		      size_t count, uint64_t *out)
{
	uint64_t stack[STACK_DEPTH];
	size_t depth = 0;
	for (const struct unwind_operation *operation = operations; operation < operations + count;
	     operation++) {
		if (depth < STACK_DEPTH && read_operand(machine, operation, &stack[depth])) {
			depth++;
		} else if (depth && operation->code == DW_OP_plus_uconst) {
			stack[depth - 1] += operation->first;
		} else if (depth && operation->code == DW_OP_deref) {
			if (!machine_load(machine, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if (depth >= 2 &&
			   combine(operation->code, &stack[depth - 2], stack[depth - 1])) {
			depth--;
		} else {
			return false;
		}
	}
	if (depth)
		*out = stack[depth - 1];
	return depth;
}
