#include <unistd.h>

#include "binary/loading.h"
#include "binary/source.h"
#include "binary/unwind_rules.h"
#include "fuzz.h"
#include "unwind/unwinder.h"

enum {
	CODE_END = 0x800, /* the seeds have their code below this offset */
	CODE_STEP = 13,
	LOADED_AT = 0x10000,
};

static struct binary *add_binary(struct binary_set **set, enum binary_kind kind)
{
	*set = binary_set_new(&(struct binary_options){ .symfs = "." });
	return binary_set_add(*set, &(struct binary_ref){ kind, "/program" });
}

static void look_up(struct binary *binary, uint64_t offset)
{
	struct function function;
	if (binary_find_function(binary, offset, &function) && function.has_name)
		touch_text(binary_function_name(binary, function.id));
}

static void look_up_source(struct binary *binary, uint64_t offset)
{
	struct source_line line;
	if (binary_find_line(binary, offset, &line)) {
		touch_text(line.file);
		binary_source_stamp(binary, line.file);
	}
	for (const struct inline_call *call = binary_find_inline(binary, offset); call;
	     call = inline_call_outer(call)) {
		touch_text(inline_call_name(binary, call));
		touch_text(inline_call_site(binary, call).file);
	}
}

/* Symbols, PLT entries, the ranges in .eh_frame, line tables and inlined calls. */
void fuzz_elf(struct input input)
{
	input_store(input, 0);
	struct binary_set *set;
	struct binary *binary = add_binary(&set, BINARY_FILE);
	for (uint64_t offset = 0; offset < CODE_END; offset += CODE_STEP) {
		look_up(binary, offset);
		look_up_source(binary, offset);
	}
	binary_set_free(set);
}

/* The parts are an ELF file, registers and a stack. */
void fuzz_unwind(struct input input)
{
	input_store(input_take_part(&input), 0);
	struct input registers = input_take_part(&input);
	enum unwind_arch arch =
		registers.size / 8 < UNWIND_REGISTERS ? UNWIND_X86_64 : UNWIND_ARM64;
	struct event event = { .attr.sample_regs_user = unwind_register_mask(arch) };
	struct sample sample = { .event = &event,
				 .user_abi = PERF_SAMPLE_REGS_ABI_64,
				 .user_registers = { registers.bytes, registers.size / 8 },
				 .user_stack = input.bytes,
				 .user_stack_size = input.size };
	struct binary_set *set;
	struct binary *binary = add_binary(&set, BINARY_FILE);
	struct spaces spaces;
	spaces_init(&spaces);
	epoch_id epoch = spaces_map(
		&spaces, 0, (struct mapping){ LOADED_AT, LOADED_AT + CODE_END, LOADED_AT, binary });
	struct unwinder *unwinder = unwinder_new(arch, &spaces);
	struct words chain;
	unwinder_walk(unwinder, &sample, epoch, &chain);
	touch_bytes(chain.bytes, 8 * chain.count);
	for (uint64_t offset = 0; offset < CODE_END; offset += CODE_STEP)
		binary_find_unwind_rule(binary, offset);
	unwinder_free(unwinder);
	spaces_free(&spaces);
	binary_set_free(set);
}

void fuzz_jit_map(struct input input)
{
	input_store(input, 0);
	struct binary_set *set;
	struct binary *binary = add_binary(&set, BINARY_JIT);
	binary_load(binary);
	VEC_FOR_EACH(symbol, &binary->functions->symbols) {
		look_up(binary, symbol->start);
		look_up(binary, symbol->start + symbol->size);
	}
	binary_set_free(set);
}

static void look_up_all(const struct symbol_table *table)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	VEC_FOR_EACH(symbol, &table->symbols) {
		uint32_t id = symbol_table_find(table, symbol->start + symbol->size / 2);
		if (id != NO_SYMBOL)
			symbol_table_name(table, id, true, &name);
	}
}

void fuzz_kallsyms(struct input input)
{
	input_store(input, 0);
	AUTO(kallsyms_free) struct kallsyms symbols = { 0 };
	if (!kallsyms_load(dup(FIRST_INPUT_FD), &symbols) &&
	    !kallsyms_parse(FIRST_INPUT_PATH, &symbols))
		return;
	look_up_all(&symbols.table);
	VEC_FOR_EACH(module, &symbols.modules)
		REQUIRE(kallsyms_find_module(&symbols, module->name));
}
