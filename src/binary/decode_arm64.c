/* Capstone gives the text. Flow and addresses are plain bit fields, which are read here. */
#include <capstone/capstone.h>
#include <endian.h>
#include <inttypes.h>

#include "binary/decoder.h"

#define TEXT_OF(number) #number
#define LIBRARY(major) "libcapstone.so." TEXT_OF(major)

struct arm64_decoder {
	struct decoder base;
	struct {
		__typeof__(cs_open) *open;
		__typeof__(cs_close) *close;
		__typeof__(cs_disasm) *disasm;
		__typeof__(cs_free) *free;
	} capstone;
	csh handle;
	uint32_t holds_page; /* a bit for each register that an adrp has set */
	uint64_t pages[32];
};

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((1U << count) - 1);
}

static uint64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
	uint64_t sign = 1ULL << (count - 1);
	return (bits(word, lowest, count) ^ sign) - sign;
}

static void find_flow(uint32_t word, struct instruction *out)
{
	uint64_t distance = 0;
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		out->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		distance = signed_bits(word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		out->flow = FLOW_BRANCH; /* b.cond, cbz, cbnz */
		distance = signed_bits(word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		out->flow = FLOW_BRANCH;
		distance = signed_bits(word, 5, 14);
	} else {
		uint32_t kind = bits(word, 21, 3);
		if ((word & 0xfe000000) == 0xd6000000) /* br, blr, ret and their signed forms */
			out->flow = kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_END;
		else if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0) /* brk, udf */
			out->flow = FLOW_END;
		return;
	}
	out->has_target = true;
	out->target = out->address + distance * 4;
}

/* How far an add, load or store with an unsigned immediate lies from its base register. */
static bool find_low_part(uint32_t word, uint64_t *out)
{
	bool is_access = (word & 0x3b000000) == 0x39000000;
	unsigned scale = (word & 0x04800000) == 0x04800000 ? 4 : word >> 30;
	*out = (uint64_t)bits(word, 10, 12) << (is_access ? scale : 0);
	return is_access || (word & 0xffc00000) == 0x91000000;
}

/* An adrp is trusted until a jump, or until its register may have been written. */
static void find_reference(struct arm64_decoder *arm, uint32_t word, struct decoded *out)
{
	const struct instruction *instruction = &out->instruction;
	uint32_t first = bits(word, 0, 5);
	uint32_t base = bits(word, 5, 5);
	uint64_t distance = signed_bits(word, 5, 19) * 4;
	if ((word & 0x9f000000) == 0x90000000 && first != 31) {
		arm->pages[first] =
			(instruction->address & ~0xfffULL) + (distance + bits(word, 29, 2)) * 4096;
		arm->holds_page |= 1U << first;
		return;
	}
	bool is_adr = (word & 0x9f000000) == 0x10000000;
	if (is_adr || (word & 0x3b000000) == 0x18000000) { /* or a load of a literal */
		out->has_reference = true;
		out->reference = instruction->address + distance + (is_adr ? bits(word, 29, 2) : 0);
	} else if (arm->holds_page >> base & 1 && find_low_part(word, &distance)) {
		out->has_reference = true;
		out->reference = arm->pages[base] + distance;
	}
	if (instruction->flow == FLOW_NEXT)
		arm->holds_page &= ~(1U << first);
	else if (instruction->flow != FLOW_BRANCH)
		arm->holds_page = 0;
	if ((word & 0x3a400000) == 0x28400000) /* ldp */
		arm->holds_page &= ~(1U << bits(word, 10, 5));
}

static void add_register(struct buffer *text, uint32_t word, unsigned lowest)
{
	buffer_add_char(text, word >> 30 == 3 ? 'x' : 'w');
	if (bits(word, lowest, 5) == 31)
		buffer_add_text(text, "zr, ");
	else
		buffer_format(text, "%u, ", bits(word, lowest, 5));
}

/* Capstone 4 lacks the atomics of Armv8.1, which is where contended programs spend their time. */
static bool add_atomic(uint32_t word, struct buffer *text)
{
	static const char *const names[] = { "ldadd",  "ldclr",	 "ldeor",  "ldset", "ldsmax",
					     "ldsmin", "ldumax", "ldumin", "swp" };
	static const char *const sizes[] = { "b", "h", "", "" };
	bool is_cas = (word & 0x3fa07c00) == 0x08a07c00;
	if (!is_cas && ((word & 0x3f200c00) != 0x38200000 || bits(word, 12, 4) >= COUNT_OF(names)))
		return false;
	buffer_format(text, "%s%s%s%s", is_cas ? "cas" : names[bits(word, 12, 4)],
		      bits(word, is_cas ? 22 : 23, 1) ? "a" : "",
		      bits(word, is_cas ? 15 : 22, 1) ? "l" : "", sizes[word >> 30]);
	decoder_end_mnemonic(text);
	add_register(text, word, 16);
	add_register(text, word, 0);
	if (bits(word, 5, 5) == 31)
		buffer_add_text(text, "[sp]");
	else
		buffer_format(text, "[x%u]", bits(word, 5, 5));
	return true;
}

/* Nor has it names for what hardened builds put around every function. */
static bool add_guard(uint32_t word, struct buffer *text)
{
	static const struct {
		uint32_t word;
		const char *text;
	} guards[] = {
		{ 0xd503233f, "paciasp" },   { 0xd50323bf, "autiasp" },	 { 0xd503237f, "pacibsp" },
		{ 0xd50323ff, "autibsp" },   { 0xd503245f, "bti    c" }, { 0xd503249f, "bti    j" },
		{ 0xd50324df, "bti    jc" }, { 0xd65f0bff, "retaa" },	 { 0xd65f0fff, "retab" },
	};
	for (size_t i = 0; i < COUNT_OF(guards); i++)
		if (guards[i].word == word)
			buffer_add_text(text, guards[i].text);
	return text->size;
}

/* Capstone 4 shows movz and movn, where objdump shows the value that they make. */
static bool add_constant(uint32_t word, struct buffer *text)
{
	bool is_wide = word >> 31;
	if ((word & 0x3f800000) != 0x12800000 || bits(word, 0, 5) == 31 ||
	    (!is_wide && bits(word, 22, 1)))
		return false;
	uint64_t value = (uint64_t)bits(word, 5, 16) << 16 * bits(word, 21, 2);
	value = bits(word, 30, 1) ? value : ~value;
	buffer_format(text, "mov    %c%u, #0x%" PRIx64, is_wide ? 'x' : 'w', bits(word, 0, 5),
		      is_wide ? value : (uint32_t)value);
	return true;
}

static void add_text(const struct arm64_decoder *arm, struct cursor in,
		     const struct instruction *instruction, struct buffer *text)
{
	cs_insn *known;
	if (!arm->capstone.disasm(arm->handle, in.at, 4, instruction->address, 1, &known)) {
		buffer_format(text, ".inst  0x%08" PRIx32, le32toh(load_u32(in.at)));
		if (instruction->has_target)
			buffer_add_text(text, " ; ");
		return;
	}
	buffer_add_text(text, known->mnemonic);
	if (known->op_str[0])
		decoder_end_mnemonic(text);
	const char *last_space = strrchr(known->op_str, ' ');
	if (!instruction->has_target)
		buffer_add_text(text, known->op_str);
	else if (last_space)
		buffer_add(text, known->op_str, last_space + 1 - known->op_str);
	arm->capstone.free(known, 1);
}

static void decode(struct decoder *decoder, struct cursor in, struct decoded *out,
		   struct buffer *text)
{
	struct arm64_decoder *arm = (struct arm64_decoder *)decoder;
	out->instruction.size = MIN(cursor_left(&in), 4);
	if (out->instruction.size < 4) {
		buffer_add_text(text, "(bad)");
		return;
	}
	uint32_t word = le32toh(load_u32(in.at));
	find_flow(word, &out->instruction);
	find_reference(arm, word, out);
	if (!add_guard(word, text) && !add_atomic(word, text) && !add_constant(word, text))
		add_text(arm, in, &out->instruction, text);
}

static void release(struct decoder *decoder)
{
	struct arm64_decoder *arm = (struct arm64_decoder *)decoder;
	arm->capstone.close(&arm->handle);
	free(arm);
}

struct error *arm64_decoder_new(struct decoder **out)
{
	static const char *const names[] = { "cs_open", "cs_close", "cs_disasm", "cs_free", NULL };
	struct arm64_decoder arm = { { decode, release } };
	TRY(decoder_bind(LIBRARY(CS_API_MAJOR), names, &arm.capstone));
	if (arm.capstone.open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &arm.handle) != CS_ERR_OK)
		return error_new("this Capstone was built without arm64\nInstall one that has it.");
	*out = memcpy(xmalloc(sizeof(arm)), &arm, sizeof(arm));
	return NULL;
}
