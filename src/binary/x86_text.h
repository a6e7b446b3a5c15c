/* An x86 instruction as objdump spells it. Zydis's own AT&T text is another dialect. */
#pragma once

#include <Zydis/Zydis.h>

#include "binary/decoder.h"

struct zydis {
	__typeof__(ZydisDecoderInit) *init;
	__typeof__(ZydisDecoderDecodeFull) *decode;
	__typeof__(ZydisMnemonicGetString) *mnemonic_name;
	__typeof__(ZydisRegisterGetString) *register_name;
};

struct x86_instruction {
	const struct zydis *zydis;
	bool is_att;
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Leaves out the target of a relative jump or call. `text` must be empty. */
void x86_add_text(const struct x86_instruction *x86, struct buffer *text);
