#include "unwind/unwinder.h"

#include "base/map.h"
#include "unwind/machine.h"

enum {
	RULE_SLOTS = 1 << 13,
	MAX_CHAIN = 8000, /* fits a record, and is more than a stack copy can hold */
	NO_REGISTER = 0xff,

	ARM64_LINK = 30,
	/* In arm64's signal frame: past siginfo, the head of ucontext and the fault address. */
	ARM64_SIGNAL_REGISTERS = 128 + 176 + 8,
	ARM64_ADDRESS_BITS = 48, /* the rest may hold a signature */
};

struct architecture {
	uint8_t frame_pointer, stack_pointer, program_counter;
	uint64_t address_mask;
	uint8_t from_perf[UNWIND_REGISTERS]; /* DWARF's number for each of perf's */
};

#define N NO_REGISTER
static const struct architecture architectures[] = {
	[UNWIND_X86_64] = { 6, 7, 16, UINT64_MAX, { 0,	3,  2, 1, 4, 5, 6, 7,  16, N,  N,
						    N,	N,  N, N, N, 8, 9, 10, 11, 12, 13,
						    14, 15, N, N, N, N, N, N,  N,  N,  N } },
	[UNWIND_ARM64] = { 29,
			   31,
			   32,
			   (1ULL << ARM64_ADDRESS_BITS) - 1,
			   { 0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15, 16,
			     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 } },
};
#undef N

struct rule_slot {
	uint64_t address;
	const struct unwind_rule *rule; /* NULL if no code is mapped there */
	epoch_id epoch;
	bool in_vdso;
};

struct unwinder {
	enum unwind_arch kind;
	const struct architecture *arch;
	const struct spaces *spaces;
	epoch_id epoch;
	struct machine machine;
	bool follows_frame_pointers; /* the last step did */
	struct rule_slot slots[RULE_SLOTS];
	uint64_t chain[MAX_CHAIN];
};

enum unwind_arch unwind_arch_named(const char *name)
{
#if defined(__x86_64__)
	name = name ? name : "x86_64";
#elif defined(__aarch64__)
	name = name ? name : "aarch64";
#endif
	if (name && strcmp(name, "x86_64") == 0)
		return UNWIND_X86_64;
	return name && (strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0)
		       ? UNWIND_ARM64
		       : UNWIND_UNSUPPORTED;
}

uint64_t unwind_register_mask(enum unwind_arch arch)
{
	uint64_t mask = 0;
	for (unsigned i = 0; arch != UNWIND_UNSUPPORTED && i < UNWIND_REGISTERS; i++)
		mask |= (uint64_t)(architectures[arch].from_perf[i] != NO_REGISTER) << i;
	return mask;
}

struct unwinder *unwinder_new(enum unwind_arch arch, const struct spaces *spaces)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	unwinder->kind = arch;
	unwinder->arch = &architectures[arch];
	unwinder->spaces = spaces;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	free(unwinder);
}

static bool load_machine(const struct unwinder *unwinder, const struct sample *sample,
			 struct machine *out)
{
	out->known = 0;
	if (unwinder->kind == UNWIND_UNSUPPORTED || sample->user_abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	uint64_t mask = sample->event->attr.sample_regs_user & ((1ULL << UNWIND_REGISTERS) - 1);
	for (uint64_t at = 0; mask && at < sample->user_registers.count; mask &= mask - 1, at++) {
		unsigned number = unwinder->arch->from_perf[__builtin_ctzll(mask)];
		if (number != NO_REGISTER)
			machine_set(out, number, word_at(sample->user_registers, at));
	}
	out->stack = sample->user_stack;
	out->stack_size = sample->user_stack_size;
	return machine_get(out, unwinder->arch->stack_pointer, &out->stack_start) &&
	       (out->known >> unwinder->arch->program_counter & 1);
}

bool unwinder_find_ip(const struct unwinder *unwinder, const struct sample *sample, uint64_t *out)
{
	struct machine machine;
	return load_machine(unwinder, sample, &machine) &&
	       machine_get(&machine, unwinder->arch->program_counter, out);
}

static const struct rule_slot *find_rule(struct unwinder *unwinder, uint64_t address)
{
	struct rule_slot *slot =
		&unwinder->slots[hash_u64(address + ((uint64_t)unwinder->epoch << 40)) %
				 RULE_SLOTS];
	if (UNLIKELY(slot->address != address || slot->epoch != unwinder->epoch)) {
		const struct mapping *mapping =
			spaces_find(unwinder->spaces, unwinder->epoch, address);
		*slot = (struct rule_slot){ address, NULL, unwinder->epoch };
		if (mapping) {
			slot->rule =
				binary_find_unwind_rule(mapping->binary, address - mapping->bias);
			slot->in_vdso = binary_kind(mapping->binary) == BINARY_VDSO;
		}
	}
	return slot;
}

static inline bool compute(const struct machine *machine, const struct unwind_value *value,
			   uint64_t *out)
{
	if (UNLIKELY(value->operations))
		return machine_evaluate(machine, value->operations, value->operation_count, out);
	if (!machine_get(machine, value->base, out))
		return false;
	*out += (uint64_t)(int64_t)value->offset;
	return true;
}

static bool step_by_rule(struct unwinder *unwinder, const struct unwind_rule *rule)
{
	struct machine *machine = &unwinder->machine;
	uint64_t cfa;
	machine->known &= ~(1ULL << UNWIND_CFA);
	if (!compute(machine, &rule->cfa, &cfa))
		return false;
	machine_set(machine, UNWIND_CFA, cfa);

	uint64_t values[UNWIND_REGISTERS];
	uint64_t known = machine->known;
	for (unsigned i = 0; i < rule->count; i++) {
		const struct unwind_value *saved = &rule->saved[i];
		uint64_t value = 0;
		bool found = compute(machine, saved, &value);
		/* In an epilogue the table still names the slot of a register that was popped. */
		if (found && saved->is_address && value < machine->stack_start &&
		    saved->target != rule->return_register)
			found = machine_get(machine, saved->target, &value);
		else if (found && saved->is_address)
			found = machine_load(machine, value, &value);
		values[i] = value;
		known = (known & ~(1ULL << saved->target)) | (uint64_t)found << saved->target;
	}
	for (unsigned i = 0; i < rule->count; i++)
		machine->registers[rule->saved[i].target] = values[i];
	machine->known = known;

	uint64_t caller;
	if (!machine_get(machine, rule->return_register, &caller))
		return false;
	/* It served its turn: a caller that did not save its own return address has none. */
	machine->known &= ~(1ULL << rule->return_register);
	machine_set(machine, unwinder->arch->stack_pointer, cfa);
	machine_set(machine, unwinder->arch->program_counter, caller);
	return true;
}

static bool step_by_frame_pointer(struct unwinder *unwinder)
{
	struct machine *machine = &unwinder->machine;
	const struct architecture *arch = unwinder->arch;
	uint64_t frame;
	uint64_t outer;
	uint64_t caller;
	if (!machine_get(machine, arch->frame_pointer, &frame) || frame % 8 ||
	    frame < machine->registers[arch->stack_pointer] ||
	    !machine_load(machine, frame, &outer) || !machine_load(machine, frame + 8, &caller))
		return false;
	machine->known = 0;
	machine_set(machine, arch->frame_pointer, outer);
	machine_set(machine, arch->stack_pointer, frame + 16);
	machine_set(machine, arch->program_counter, caller);
	return true;
}

/* A stub has made no frame. On x86-64 one that binds lazily has pushed up to two words. */
static bool step_out_of_stub(struct unwinder *unwinder)
{
	struct machine *machine = &unwinder->machine;
	const struct architecture *arch = unwinder->arch;
	uint64_t caller;
	if (unwinder->kind == UNWIND_ARM64) {
		if (!machine_get(machine, ARM64_LINK, &caller))
			return false;
		machine->known &= ~(1ULL << ARM64_LINK);
		machine_set(machine, arch->program_counter, caller);
		return true;
	}
	for (uint64_t pushed = 0; pushed <= 2; pushed++) {
		uint64_t slot = machine->registers[arch->stack_pointer] + 8 * pushed;
		if (machine_load(machine, slot, &caller) && find_rule(unwinder, caller - 1)->rule) {
			machine_set(machine, arch->stack_pointer, slot + 8);
			machine_set(machine, arch->program_counter, caller);
			return true;
		}
	}
	return false;
}

/* The kernel gives arm64's signal trampoline no usable table. */
static bool step_out_of_arm64_signal(struct unwinder *unwinder)
{
	struct machine *machine = &unwinder->machine;
	uint64_t saved = machine->registers[unwinder->arch->stack_pointer] + ARM64_SIGNAL_REGISTERS;
	for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
		uint64_t value;
		if (!machine_load(machine, saved + 8 * number, &value))
			return false;
		machine_set(machine, number, value);
	}
	return true;
}

static bool step(struct unwinder *unwinder, const struct unwind_rule *rule, bool is_signal)
{
	bool is_arm64 = unwinder->kind == UNWIND_ARM64;
	if (is_arm64 && is_signal)
		return step_out_of_arm64_signal(unwinder);
	if (rule->kind == RULE_STUB)
		return step_out_of_stub(unwinder);
	/* On arm64 a frame pointer does not tell where its caller's stack pointer was. */
	bool lost_stack_pointer = is_arm64 && unwinder->follows_frame_pointers &&
				  rule->cfa.base == unwinder->arch->stack_pointer;
	unwinder->follows_frame_pointers = rule->kind == RULE_NONE || lost_stack_pointer;
	return unwinder->follows_frame_pointers ? step_by_frame_pointer(unwinder)
						: step_by_rule(unwinder, rule);
}

static bool walk(struct unwinder *unwinder, uint64_t *count)
{
	const struct architecture *arch = unwinder->arch;
	const struct machine *machine = &unwinder->machine;
	for (bool is_exact = true; *count + 2 < MAX_CHAIN;) {
		uint64_t address = machine->registers[arch->program_counter] & arch->address_mask;
		const struct rule_slot *slot = find_rule(unwinder, address - !is_exact);
		const struct unwind_rule *rule = slot->rule;
		/* An address outside all code means that the last step went wrong. */
		if (!rule && *count)
			return false;
		bool is_signal = rule && (rule->kind == RULE_SIGNAL ||
					  (unwinder->kind == UNWIND_ARM64 && slot->in_vdso &&
					   !is_exact && rule->kind == RULE_NONE));
		if (is_exact || is_signal)
			unwinder->chain[(*count)++] = (uint64_t)PERF_CONTEXT_USER;
		unwinder->chain[(*count)++] = address;
		if (!rule || rule->kind == RULE_OUTERMOST)
			return rule;
		/* The ABIs end a chain of frame pointers with 0. */
		if (rule->kind == RULE_NONE && unwinder->follows_frame_pointers &&
		    !machine->registers[arch->frame_pointer])
			return true;

		uint64_t stack_pointer = machine->registers[arch->stack_pointer];
		if (!step(unwinder, rule, is_signal))
			return false;
		/* Only a function that has made no frame leaves the stack pointer as it is. */
		if (!is_signal &&
		    machine->registers[arch->stack_pointer] < stack_pointer + !is_exact)
			return false;
		if (!machine->registers[arch->program_counter])
			return !unwinder->follows_frame_pointers;
		is_exact = is_signal;
	}
	return false;
}

bool unwinder_walk(struct unwinder *unwinder, const struct sample *sample, epoch_id epoch,
		   struct words *out)
{
	*out = (struct words){ (const uint8_t *)unwinder->chain };
	unwinder->epoch = epoch;
	unwinder->follows_frame_pointers = false;
	return load_machine(unwinder, sample, &unwinder->machine) && walk(unwinder, &out->count);
}
