/* Decodes one instruction at a time. Each library is loaded on first use, for a quick start. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "binary/code.h"

enum {
	MNEMONIC_WIDTH = 6
};

struct decoded {
	/* Without its text. A target is the last operand, which is left for the caller to add. */
	struct instruction instruction;
	bool has_reference;
	uint64_t reference; /* an address that it reads, writes or computes */
};

struct decoder {
	/* `in` is not empty. Sets a size of at least 1, also for bytes that are no instruction. */
	void (*decode)(struct decoder *decoder, struct cursor in, struct decoded *out,
		       struct buffer *text);
	void (*release)(struct decoder *decoder);
};

MUST_CHECK struct error *x86_decoder_new(struct decoder **out, bool is_64_bit,
					 enum code_syntax syntax);
MUST_CHECK struct error *arm64_decoder_new(struct decoder **out);

/* Fills in an array of pointers to the functions in `names`, which ends with NULL. */
MUST_CHECK struct error *decoder_bind(const char *library, const char *const *names,
				      void *functions);
/* Pads the mnemonic, which is all of `text` so far, to where operands start. */
void decoder_end_mnemonic(struct buffer *text);
