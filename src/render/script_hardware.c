#include "render/script_hardware.h"

#include <fnmatch.h>

void script_add_mode(struct buffer *out, uint16_t misc)
{
	buffer_add_char(out, " KUHGg  "[misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	buffer_repeat(out, ' ', 5);
}

static void add_register_name(struct buffer *out, const char *arch, unsigned number)
{
	static const char *const x86[] = {
		"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
		"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15"
	};
	static const char *const arm64_from_30[] = { "lr", "sp", "pc" };
	bool is_x86 = strcmp(arch, "x86_64") == 0 || fnmatch("i?86", arch, 0) == 0;
	bool is_arm64 = strcmp(arch, "aarch64") == 0 || strcmp(arch, "arm64") == 0;
	const char *name = NULL;
	if (is_x86 && number < COUNT_OF(x86))
		name = x86[number];
	else if (is_arm64 && number - 30 < COUNT_OF(arm64_from_30))
		name = arm64_from_30[number - 30];
	if (name) {
		buffer_repeat(out, ' ', 5 - strlen(name));
		buffer_add_text(out, name);
	} else {
		buffer_repeat(out, ' ', number < 10 ? 3 : 2);
		buffer_add_char(out, is_arm64 ? 'x' : 'r');
		buffer_add_decimal(out, number, 0, ' ');
	}
}

void script_add_registers(struct buffer *out, const struct sample *sample, const char *arch)
{
	if (!sample->user_registers.count)
		return;
	buffer_add_text(out, " ABI:");
	buffer_add_decimal(out, sample->user_abi, 0, ' ');
	buffer_add_char(out, ' ');
	uint64_t mask = sample->event->attr.sample_regs_user;
	for (uint64_t i = 0; mask && i < sample->user_registers.count; i++, mask &= mask - 1) {
		add_register_name(out, arch ? arch : "", __builtin_ctzll(mask));
		buffer_add_text(out, ":0x");
		buffer_add_hex(out, word_at(sample->user_registers, i), 0, ' ');
		buffer_add_char(out, ' ');
	}
}

/* `flags` is the last word of a struct perf_branch_entry. */
void script_add_branch_flags(struct buffer *out, uint64_t flags)
{
	static const char *const types[16] = { "",	 "COND",      "UNCOND",	  "IND",
					       "CALL",	 "IND_CALL",  "RET",	  "SYSCALL",
					       "SYSRET", "COND_CALL", "COND_RET", "ERET",
					       "IRQ",	 "SERROR",    "NO_TX",	  "EXTENDED" };
	static const char *const speculation[4] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						    "SPEC_CORRECT_PATH" };
	char letters[] = { '/', "-MPP"[flags & 3],    '/', "-X"[flags >> 2 & 1],
			   '/', "-A"[flags >> 3 & 1], '/' };
	buffer_add(out, letters, sizeof(letters));
	buffer_add_decimal(out, flags >> 4 & 0xffff, 0, ' ');
	buffer_add_char(out, '/');
	buffer_add_text(out, types[flags >> 20 & 15]);
	buffer_add_char(out, '/');
	buffer_add_text(out, speculation[flags >> 24 & 3]);
	buffer_add_char(out, ' ');
}
