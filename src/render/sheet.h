/* Text that is kept instead of printed, with what each line means, for a browser to show. */
#pragma once

#include "base/buffer.h"

enum tone {
	TONE_PLAIN,
	TONE_TITLE,
	TONE_FAINT,
	TONE_SOURCE,
	TONE_WARM,
	TONE_HOT, /* a large share, or a change for the worse */
	TONE_BETTER,
};

/* Hot from 5%, and warm from 0.5%. */
static inline enum tone tone_of_share(double share)
{
	if (share >= 0.05)
		return TONE_HOT;
	return share >= 0.005 ? TONE_WARM : TONE_PLAIN;
}

enum subject {
	SUBJECT_NONE,
	SUBJECT_INSTRUCTION,
	SUBJECT_FOLD,	/* by its first instruction */
	SUBJECT_SOURCE, /* by the instruction that follows it */
	SUBJECT_LOOP,
	SUBJECT_LINE,
	SUBJECT_BLOCK,
	SUBJECT_CODE_OF_LINE,
};

struct sheet_row {
	enum tone tone;
	enum subject subject;
	uint32_t index;			   /* of the subject, in the result that was laid out */
	uint32_t margin_start, margin_end; /* bytes of the row that its tone does not apply to */
	size_t start, size;		   /* in the sheet's text, without the line end */
};

/* All zeros is empty. */
struct sheet {
	struct buffer text;
	VEC(struct sheet_row) rows;
};

/* Makes a row like `model` of each line that has been ended since the last call. */
void sheet_take_lines(struct sheet *sheet, struct sheet_row model);
void sheet_free(struct sheet *sheet);
