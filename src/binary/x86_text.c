#include "binary/x86_text.h"

#include <inttypes.h>

/* The instruction, and the operands that its text shows, in Intel's order. */
struct shown {
	const struct x86_instruction *x86;
	const ZydisDecodedInstruction *info;
	const ZydisDecodedOperand *operands[ZYDIS_MAX_OPERAND_COUNT];
	size_t count;
	const ZydisDecodedOperand *memory; /* or NULL */
	struct buffer *out;
};

struct spelling {
	const char *zydis, *objdump;
};

static const char *respell(const char *name, const struct spelling *table)
{
	for (; table->zydis; table++)
		if (strcmp(name, table->zydis) == 0)
			return table->objdump;
	return name;
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static bool is_jump_or_call(const struct shown *shown)
{
	return shown->info->mnemonic == ZYDIS_MNEMONIC_JMP ||
	       shown->info->mnemonic == ZYDIS_MNEMONIC_CALL;
}

static const char *size_letter(unsigned bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

static const char *x87_suffix(const struct shown *shown, const char *name)
{
	unsigned bits = shown->memory->size;
	if (name[1] == 'i')
		return bits == 16 ? "s" : bits == 32 ? "l" : "ll";
	if (name[1] == 'b')
		return "";
	return bits == 32 ? "s" : bits == 64 ? "l" : bits == 80 ? "t" : "";
}

/* AT&T syntax gives the size of a memory operand where no register does. */
static const char *size_suffix(const struct shown *shown, const char *name)
{
	if (!shown->memory)
		return "";
	if (shown->info->meta.category == ZYDIS_CATEGORY_X87_ALU)
		return x87_suffix(shown, name);
	if (strstr(name, "si2s") || strcmp(name, "crc32") == 0)
		return size_letter(shown->memory->size);
	switch (shown->info->meta.category) {
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_ROTATE:
		return shown->count == 2 ? size_letter(shown->memory->size) : "";
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_WIDENOP:
		for (size_t i = 0; i < shown->count; i++)
			if (shown->operands[i]->type == ZYDIS_OPERAND_TYPE_REGISTER)
				return "";
		return starts_with(name, "set") ? "" : size_letter(shown->memory->size);
	default:
		return "";
	}
}

static void add_att_mnemonic(const struct shown *shown, const char *name)
{
	static const struct spelling conversions[] = {
		{ "cbw", "cbtw" },
		{ "cwde", "cwtl" },
		{ "cdqe", "cltq" },
		{ "cwd", "cwtd" },
		{ "cdq", "cltd" },
		{ "cqo", "cqto" },
		{ 0 },
	};
	const ZydisDecodedInstruction *info = shown->info;
	struct buffer *out = shown->out;
	if (shown->count == 2 && (starts_with(name, "movzx") || starts_with(name, "movsx"))) {
		buffer_format(out, "%.4s%s%s", name, size_letter(shown->operands[1]->size),
			      size_letter(shown->operands[0]->size));
	} else if (info->meta.category == ZYDIS_CATEGORY_STRINGOP) {
		buffer_format(out, "%.4s%s", name, size_letter(info->operand_width));
	} else if ((starts_with(name, "fsub") || starts_with(name, "fdiv")) && !shown->memory &&
		   info->opcode != 0xd8) {
		/* AT&T's assembler had these the wrong way round, and all others follow it. */
		buffer_format(out, "%.4s%s%s", name, name[4] == 'r' ? "" : "r",
			      strchr(name, 'p') ? "p" : "");
	} else {
		buffer_add_text(out, respell(name, conversions));
		buffer_add_text(out, size_suffix(shown, name));
	}
}

static void add_prefixes(const struct shown *shown)
{
	static const struct {
		ZydisInstructionAttributes attribute;
		const char *text;
	} prefixes[] = {
		{ ZYDIS_ATTRIB_HAS_XACQUIRE, "xacquire " },
		{ ZYDIS_ATTRIB_HAS_XRELEASE, "xrelease " },
		{ ZYDIS_ATTRIB_HAS_LOCK, "lock " },
		{ ZYDIS_ATTRIB_HAS_REP, "rep " },
		{ ZYDIS_ATTRIB_HAS_REPE, "repz " },
		{ ZYDIS_ATTRIB_HAS_REPNE, "repnz " },
		{ ZYDIS_ATTRIB_HAS_BND, "bnd " },
		{ ZYDIS_ATTRIB_HAS_NOTRACK, "notrack " },
	};
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (shown->info->attributes & prefixes[i].attribute)
			buffer_add_text(shown->out, prefixes[i].text);
}

/* A vector comparison's last operand is shown as a part of its name, as in vcmpltps. */
static bool add_comparison(struct shown *shown)
{
	static const char *const of_floats[] = { "eq",	   "lt",  "le",	   "unord", "neq", "nlt",
						 "nle",	   "ord", "eq_uq", "nge",   "ngt", "false",
						 "neq_oq", "ge",  "gt",	   "true" };
	static const char *const of_integers[COUNT_OF(of_floats)] = { "eq",  "lt",  "le", NULL,
								      "neq", "nlt", "nle" };
	const ZydisDecodedInstruction *info = shown->info;
	const char *name = shown->x86->zydis->mnemonic_name(info->mnemonic);
	const char *stem = strstr(name, "cmp");
	uint64_t predicate = info->raw.imm[0].value.u;
	if (!stem || shown->count < 3 || !info->raw.imm[0].size || strstr(name, "str") ||
	    predicate >= COUNT_OF(of_floats))
		return false;
	const char *word = (starts_with(name, "vp") ? of_integers : of_floats)[predicate];
	if (!word)
		return false;
	buffer_format(shown->out, "%.*s%s%s", (int)(stem + 3 - name), name, word, stem + 3);
	shown->count--;
	return true;
}

static void add_mnemonic(const struct shown *shown)
{
	static const struct spelling conditions[] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" }, { "nbe", "a" },
		{ "nl", "ge" }, { "nle", "g" }, { 0 },
	};
	const ZydisDecodedInstruction *info = shown->info;
	const char *name = shown->x86->zydis->mnemonic_name(info->mnemonic);
	size_t stem = name[0] == 'j'		  ? 1
		      : starts_with(name, "set")  ? 3
		      : starts_with(name, "cmov") ? 4
						  : 0;
	if (stem && !starts_with(name, "jmp")) {
		buffer_add(shown->out, name, stem);
		buffer_add_text(shown->out, respell(name + stem, conditions));
	} else if (info->raw.imm[0].size == 64 || info->raw.disp.size == 64) {
		buffer_add_text(shown->out, "movabs");
	} else if (shown->x86->is_att) {
		add_att_mnemonic(shown, name);
	} else {
		buffer_add_text(shown->out, name);
	}
}

static void add_register(const struct shown *shown, ZydisRegister number)
{
	if (shown->x86->is_att)
		buffer_add_char(shown->out, '%');
	if (number >= ZYDIS_REGISTER_ST0 && number <= ZYDIS_REGISTER_ST7)
		buffer_format(shown->out, "st(%d)", (int)(number - ZYDIS_REGISTER_ST0));
	else
		buffer_add_text(shown->out, shown->x86->zydis->register_name(number));
}

static void add_number(struct buffer *out, const char *before, uint64_t value, unsigned bits)
{
	buffer_add_text(out, before);
	buffer_add_text(out, "0x");
	buffer_add_hex(out, bits && bits < 64 ? value & ((1ULL << bits) - 1) : value, 0, '0');
}

static void add_displacement(const struct shown *shown, const char *plus)
{
	uint64_t value = shown->info->raw.disp.size ? shown->memory->mem.disp.value : 0;
	if (shown->info->raw.disp.size)
		add_number(shown->out, value >> 63 ? "-" : plus, value >> 63 ? -value : value, 64);
}

static void add_att_address(const struct shown *shown, const ZydisDecodedOperandMem *memory)
{
	add_displacement(shown, "");
	buffer_add_char(shown->out, '(');
	if (memory->base)
		add_register(shown, memory->base);
	if (memory->index) {
		buffer_add_char(shown->out, ',');
		add_register(shown, memory->index);
		buffer_format(shown->out, ",%d", MAX(memory->scale, 1));
	}
	buffer_add_char(shown->out, ')');
}

static void add_intel_address(const struct shown *shown, const ZydisDecodedOperandMem *memory)
{
	buffer_add_char(shown->out, '[');
	if (memory->base)
		add_register(shown, memory->base);
	if (memory->index) {
		buffer_add_text(shown->out, memory->base ? "+" : "");
		add_register(shown, memory->index);
		buffer_format(shown->out, "*%d", MAX(memory->scale, 1));
	}
	add_displacement(shown, "+");
	buffer_add_char(shown->out, ']');
}

static void add_memory(const struct shown *shown, const ZydisDecodedOperand *operand)
{
	static const char *const sizes[] = {
		[1] = "BYTE",	[2] = "WORD",	  [4] = "DWORD",    [8] = "QWORD",
		[10] = "TBYTE", [16] = "XMMWORD", [32] = "YMMWORD", [64] = "ZMMWORD",
	};
	const ZydisDecodedOperandMem *memory = &operand->mem;
	const ZydisDecodedInstruction *info = shown->info;
	bool is_att = shown->x86->is_att;
	size_t size = operand->size / 8;
	if (!is_att && memory->type != ZYDIS_MEMOP_TYPE_AGEN && size < COUNT_OF(sizes) &&
	    sizes[size])
		buffer_format(shown->out, "%s PTR ", sizes[size]);
	bool is_absolute = !memory->base && !memory->index;
	if (info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT || (is_absolute && !is_att)) {
		add_register(shown, memory->segment ?: ZYDIS_REGISTER_DS);
		buffer_add_char(shown->out, ':');
	}
	if (is_absolute)
		add_number(shown->out, "", memory->disp.value, info->address_width);
	else
		(is_att ? add_att_address : add_intel_address)(shown, memory);
	if (info->avx.broadcast.mode && !info->avx.broadcast.is_static) {
		static const uint8_t counts[] = {
			[ZYDIS_BROADCAST_MODE_1_TO_2] = 2,   [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
			[ZYDIS_BROADCAST_MODE_1_TO_8] = 8,   [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
			[ZYDIS_BROADCAST_MODE_1_TO_32] = 32, [ZYDIS_BROADCAST_MODE_MAX_VALUE] = 0,
		};
		buffer_format(shown->out, "{1to%d}", counts[info->avx.broadcast.mode]);
	}
}

static void add_mask(const struct shown *shown)
{
	const ZydisDecodedInstructionAvx *avx = &shown->info->avx;
	if (avx->mask.reg <= ZYDIS_REGISTER_K0)
		return;
	buffer_add_char(shown->out, '{');
	add_register(shown, avx->mask.reg);
	bool zeroes =
		shown->info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && shown->info->raw.evex.z;
	buffer_add_text(shown->out, zeroes ? "}{z}" : "}");
}

static void add_operand(const struct shown *shown, const ZydisDecodedOperand *operand)
{
	const char *literal = shown->x86->is_att ? "$" : "";
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    operand->reg.value == ZYDIS_REGISTER_ST0 &&
	    operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
		buffer_add_text(shown->out, shown->x86->is_att ? "%st" : "st");
	} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		add_register(shown, operand->reg.value);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		add_memory(shown, operand);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_POINTER) {
		add_number(shown->out, literal, operand->ptr.segment, 16);
		add_number(shown->out, *literal ? ",$" : ":", operand->ptr.offset, 32);
	} else if (!operand->imm.is_relative) {
		add_number(shown->out, literal, operand->imm.value.u, shown->info->operand_width);
	}
	if (operand == shown->operands[0])
		add_mask(shown);
}

static const char *rounding_of(const ZydisDecodedInstruction *info)
{
	static const char *const modes[ZYDIS_ROUNDING_MODE_MAX_VALUE + 1] = {
		[ZYDIS_ROUNDING_MODE_RN] = "{rn-sae}",
		[ZYDIS_ROUNDING_MODE_RD] = "{rd-sae}",
		[ZYDIS_ROUNDING_MODE_RU] = "{ru-sae}",
		[ZYDIS_ROUNDING_MODE_RZ] = "{rz-sae}",
	};
	return modes[info->avx.rounding.mode] ?: info->avx.has_sae ? "{sae}" : NULL;
}

static void add_operands(const struct shown *shown)
{
	bool is_att = shown->x86->is_att;
	bool is_reversed = is_att && shown->info->mnemonic != ZYDIS_MNEMONIC_ENTER;
	const char *rounding = rounding_of(shown->info);
	if (is_att && rounding)
		buffer_format(shown->out, "%s,", rounding);
	if (is_att && is_jump_or_call(shown) &&
	    (shown->memory || shown->operands[0]->type == ZYDIS_OPERAND_TYPE_REGISTER))
		buffer_add_char(shown->out, '*');
	for (size_t i = 0; i < shown->count; i++) {
		buffer_add_text(shown->out, i ? "," : "");
		add_operand(shown, shown->operands[is_reversed ? shown->count - 1 - i : i]);
	}
	if (!is_att && rounding)
		buffer_add_text(shown->out, rounding);
}

void x86_add_text(const struct x86_instruction *x86, struct buffer *text)
{
	struct shown shown = { x86, &x86->info, .out = text };
	size_t count = x86->info.operand_count_visible;
	if (x86->info.mnemonic == ZYDIS_MNEMONIC_NOP)
		count = MIN(count, 1);
	for (const ZydisDecodedOperand *operand = x86->operands; count; count--, operand++) {
		if (operand->encoding != ZYDIS_OPERAND_ENCODING_MASK)
			shown.operands[shown.count++] = operand;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			shown.memory = operand;
	}
	add_prefixes(&shown);
	if (!add_comparison(&shown))
		add_mnemonic(&shown);
	if (shown.count) {
		decoder_end_mnemonic(text);
		add_operands(&shown);
	}
}
