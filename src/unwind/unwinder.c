#include "unwind/unwinder.h"

#include "base/map.h"
#include "unwind/machine.h"

enum {
	RULE_SLOTS = 1 << 13,
	MAX_CHAIN = 8000, /* fits a record, and is more than a stack copy can hold */
	NO_REGISTER = 0xff,
	MAX_TRIAL_STEPS = 4096, /* for each sample */
	LOWEST_CODE = 4096,

	X86_64_RESULT = 0,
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
	enum binary_kind kind;
};

struct unwinder {
	enum unwind_arch kind;
	const struct architecture *arch;
	const struct spaces *spaces;
	epoch_id epoch;
	struct machine machine;
	bool follows_frame_pointers; /* the last step did */
	bool may_lack_frames;
	unsigned trial_steps;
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
			slot->rule = slot->rule->kind == RULE_DATA ? NULL : slot->rule;
			slot->kind = binary_kind(mapping->binary);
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

static bool step_by_rule(const struct architecture *arch, struct machine *machine,
			 const struct unwind_rule *rule)
{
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
	machine_set(machine, arch->stack_pointer, cfa);
	machine_set(machine, arch->program_counter, caller);
	return true;
}

/* NULL unless `word` points into code. */
static const struct rule_slot *find_caller(struct unwinder *unwinder, uint64_t word)
{
	word &= unwinder->arch->address_mask;
	const struct rule_slot *slot = word > LOWEST_CODE ? find_rule(unwinder, word - 1) : NULL;
	return slot && slot->rule ? slot : NULL;
}

/* Whether a table starts right after `before`, as it does where a pointer to a function leads. */
static bool starts_function(struct unwinder *unwinder, const struct rule_slot *before)
{
	if (before->rule->kind != RULE_NONE)
		return false;
	const struct unwind_rule *rule = find_rule(unwinder, before->address + 1)->rule;
	return rule && rule->kind == RULE_CALL;
}

/* Whether the tables lead from a return address at `place` to the frame record at `frame`. */
static bool leads_to_frame(struct unwinder *unwinder, uint64_t place, uint64_t word, uint64_t frame)
{
	const struct architecture *arch = unwinder->arch;
	struct machine trial = unwinder->machine;
	uint64_t *stack_pointer = &trial.registers[arch->stack_pointer];
	for (*stack_pointer = place + 8; *stack_pointer < frame + 16;
	     word = trial.registers[arch->program_counter]) {
		const struct rule_slot *slot = find_caller(unwinder, word);
		if (!slot)
			return false;
		if (slot->rule->kind != RULE_CALL || ++unwinder->trial_steps > MAX_TRIAL_STEPS)
			return true;
		if (!step_by_rule(arch, &trial, slot->rule))
			return false;
	}
	return *stack_pointer == frame + 16;
}

/*
 * A function that has not set the frame pointer leaves an ancestor's in it. The return addresses
 * of the frames in between then lie below `frame`, among stale ones and pointers to functions.
 */
static bool may_skip_frames(struct unwinder *unwinder, uint64_t frame, bool is_exact)
{
	const struct machine *machine = &unwinder->machine;
	uint64_t top = machine->registers[unwinder->arch->stack_pointer];
	uint64_t own_address = machine->registers[unwinder->arch->program_counter];
	uint64_t below = 0;
	uint64_t word;
	for (uint64_t place = top; place < frame; place += 8, below = word) {
		if (!machine_load(machine, place, &word))
			return true;
		const struct rule_slot *slot = find_caller(unwinder, word);
		if (!slot)
			continue;
		if (slot->kind == BINARY_JIT) {
			/* JIT code that calls saves the register, even if it does not set it. */
			if (is_exact || (below == frame && word != own_address))
				return true;
		} else if (!starts_function(unwinder, slot) &&
			   (unwinder->kind == UNWIND_ARM64 ||
			    leads_to_frame(unwinder, place, word, frame))) {
			return true;
		}
	}
	return false;
}

static bool step_by_frame_pointer(struct unwinder *unwinder, bool is_exact)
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
	/* An arm64 leaf may have its return address in the link register alone. */
	bool has_other_link = unwinder->kind == UNWIND_ARM64 && is_exact &&
			      ((machine->registers[ARM64_LINK] ^ caller) & arch->address_mask);
	unwinder->may_lack_frames = unwinder->may_lack_frames || has_other_link ||
				    may_skip_frames(unwinder, frame, is_exact);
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
		if (machine_load(machine, slot, &caller) && find_caller(unwinder, caller)) {
			machine_set(machine, arch->stack_pointer, slot + 8);
			machine_set(machine, arch->program_counter, caller);
			return true;
		}
	}
	return false;
}

/*
 * The kernel gives arm64's signal trampoline no usable table. Its frame is known by the frame
 * record above it, which repeats the interrupted x29 and x30.
 */
static bool is_arm64_signal_frame(const struct unwinder *unwinder)
{
	const struct machine *machine = &unwinder->machine;
	const struct architecture *arch = unwinder->arch;
	uint64_t saved = machine->registers[arch->stack_pointer] + ARM64_SIGNAL_REGISTERS;
	for (uint64_t i = 0; i < 2; i++) {
		uint64_t original;
		uint64_t copy;
		if (!machine_load(machine, saved + 8 * (arch->frame_pointer + i), &original) ||
		    !machine_load(machine, machine->registers[arch->frame_pointer] + 8 * i,
				  &copy) ||
		    original != copy)
			return false;
	}
	return true;
}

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

/* An arm64 frame record may be anywhere in its frame, so only the table tells where that starts. */
static bool recover_stack_pointer(struct unwinder *unwinder, const struct unwind_rule *rule)
{
	const struct architecture *arch = unwinder->arch;
	uint64_t *registers = unwinder->machine.registers;
	for (const struct unwind_value *saved = rule->saved; saved < rule->saved + rule->count;
	     saved++) {
		if (saved->target != arch->frame_pointer || saved->base != UNWIND_CFA)
			continue;
		registers[arch->stack_pointer] =
			registers[arch->frame_pointer] -
			(uint64_t)((int64_t)saved->offset + rule->cfa.offset);
		return true;
	}
	return false;
}

static bool step(struct unwinder *unwinder, const struct unwind_rule *rule, bool is_signal,
		 bool is_exact)
{
	bool is_arm64 = unwinder->kind == UNWIND_ARM64;
	bool lost_stack_pointer = is_arm64 && unwinder->follows_frame_pointers &&
				  rule->cfa.base == unwinder->arch->stack_pointer;
	unwinder->follows_frame_pointers = rule->kind == RULE_NONE && !is_signal;
	if (is_arm64 && is_signal)
		return step_out_of_arm64_signal(unwinder);
	if (rule->kind == RULE_STUB || rule->kind == RULE_CLONE)
		return step_out_of_stub(unwinder);
	if (rule->kind == RULE_NONE)
		return step_by_frame_pointer(unwinder, is_exact);
	return (!lost_stack_pointer || recover_stack_pointer(unwinder, rule)) &&
	       step_by_rule(unwinder->arch, &unwinder->machine, rule);
}

/* The ABIs end a stack with a frame pointer of 0, but so may any code that uses the register. */
static bool is_at_stack_end(struct unwinder *unwinder)
{
	const struct machine *machine = &unwinder->machine;
	uint64_t word;
	if (!machine_get(machine, unwinder->arch->frame_pointer, &word) || word)
		return false;
	for (uint64_t place = machine->registers[unwinder->arch->stack_pointer];
	     machine_load(machine, place, &word); place += 8)
		if (find_caller(unwinder, word))
			return false;
	return true;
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
		bool is_signal =
			rule && (rule->kind == RULE_SIGNAL ||
				 (unwinder->kind == UNWIND_ARM64 && slot->kind == BINARY_VDSO &&
				  rule->kind == RULE_NONE && is_arm64_signal_frame(unwinder)));
		if (is_exact || is_signal)
			unwinder->chain[(*count)++] = (uint64_t)PERF_CONTEXT_USER;
		unwinder->chain[(*count)++] = address;
		if (!rule || rule->kind == RULE_OUTERMOST)
			return rule;
		uint64_t child;
		if (rule->kind == RULE_CLONE && machine_get(machine, X86_64_RESULT, &child) &&
		    !child)
			return true;
		if (rule->kind == RULE_NONE && unwinder->follows_frame_pointers &&
		    !machine->registers[arch->frame_pointer])
			return slot->kind != BINARY_JIT && is_at_stack_end(unwinder);

		uint64_t stack_pointer = machine->registers[arch->stack_pointer];
		if (!step(unwinder, rule, is_signal, is_exact))
			return false;
		/* Only a function that has made no frame leaves the stack pointer as it is. */
		if (!is_signal &&
		    machine->registers[arch->stack_pointer] < stack_pointer + !is_exact)
			return false;
		if (!machine->registers[arch->program_counter])
			return !unwinder->follows_frame_pointers && is_at_stack_end(unwinder);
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
	unwinder->may_lack_frames = false;
	unwinder->trial_steps = 0;
	return load_machine(unwinder, sample, &unwinder->machine) && walk(unwinder, &out->count) &&
	       !unwinder->may_lack_frames;
}
