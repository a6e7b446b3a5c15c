/* The registers and the copy of the stack that rules are evaluated on. Both are untrusted. */
#pragma once

#include "base/cursor.h"
#include "binary/unwind_rules.h"

struct machine {
	uint64_t registers[UNWIND_REGISTERS + 1]; /* and the CFA */
	uint64_t known;				  /* a bit for each */
	const uint8_t *stack;
	uint64_t stack_start, stack_size;
};

static inline bool machine_get(const struct machine *machine, uint64_t number, uint64_t *out)
{
	if (number > UNWIND_CFA || !(machine->known >> number & 1))
		return false;
	*out = machine->registers[number];
	return true;
}

static inline void machine_set(struct machine *machine, unsigned number, uint64_t value)
{
	machine->registers[number] = value;
	machine->known |= 1ULL << number;
}

static inline bool machine_load(const struct machine *machine, uint64_t address, uint64_t *out)
{
	uint64_t offset = address - machine->stack_start;
	if (offset >= machine->stack_size || machine->stack_size - offset < sizeof(*out))
		return false;
	*out = load_u64(machine->stack + offset);
	return true;
}

/* Runs the DWARF operations that unwind tables use. False for any other, or an unknown input. */
bool machine_evaluate(const struct machine *machine, const struct unwind_operation *operations,
		      size_t count, uint64_t *out);
