#include "binary/x86_text.h"

struct x86_decoder {
	struct decoder base;
	struct zydis zydis;
	ZydisDecoder state;
	bool is_att;
};

static enum instruction_flow flow_of(const ZydisDecodedInstruction *info)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return FLOW_JUMP;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
		return FLOW_END;
	default:
		if (info->raw.imm[0].is_relative)
			return FLOW_BRANCH;
		bool returns = info->meta.category == ZYDIS_CATEGORY_RET ||
			       info->meta.category == ZYDIS_CATEGORY_SYSRET;
		return returns ? FLOW_END : FLOW_NEXT;
	}
}

static void find_addresses(const struct x86_instruction *x86, struct decoded *out)
{
	uint64_t next = out->instruction.address + x86->info.length;
	for (size_t i = 0; i < x86->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &x86->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
			out->instruction.has_target = true;
			out->instruction.target = next + operand->imm.value.u;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			   operand->mem.base == ZYDIS_REGISTER_RIP) {
			out->has_reference = true;
			out->reference = next + operand->mem.disp.value;
		}
	}
}

static void decode(struct decoder *base, struct cursor in, struct decoded *out, struct buffer *text)
{
	const struct x86_decoder *decoder = (const struct x86_decoder *)base;
	struct x86_instruction x86 = { &decoder->zydis, decoder->is_att };
	if (!ZYAN_SUCCESS(decoder->zydis.decode(&decoder->state, in.at, cursor_left(&in), &x86.info,
						x86.operands))) {
		out->instruction.size = 1;
		buffer_add_text(text, "(bad)");
		return;
	}
	out->instruction.size = x86.info.length;
	out->instruction.flow = flow_of(&x86.info);
	find_addresses(&x86, out);
	x86_add_text(&x86, text);
}

static void release(struct decoder *decoder)
{
	free(decoder);
}

struct error *x86_decoder_new(struct decoder **out, bool is_64_bit, enum code_syntax syntax)
{
	static const char *const names[] = { "ZydisDecoderInit", "ZydisDecoderDecodeFull",
					     "ZydisMnemonicGetString", "ZydisRegisterGetString",
					     NULL };
	/* Its structures change with the minor version, and so does the library's name. */
	AUTO_FREE char *library = xasprintf("libZydis.so.%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
					    ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	struct x86_decoder decoder = { { decode, release }, .is_att = syntax == SYNTAX_ATT };
	TRY(decoder_bind(library, names, &decoder.zydis));
	decoder.zydis.init(&decoder.state,
			   is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			   is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	*out = memcpy(xmalloc(sizeof(decoder)), &decoder, sizeof(decoder));
	return NULL;
}
