/* Which of a function's instructions a listing shows, and the arrows of the jumps between them. */
#pragma once

#include "analysis/annotate.h"

/* The masks have a bit for each lane of arrows. Lane 0 is next to the instructions. */
struct listing_row {
	uint8_t up, down; /* lanes that go on to the row above, and below */
	uint8_t ends;	  /* lanes that turn to this instruction */
	bool is_target, is_folded;
};

struct listing {
	struct listing_row *rows; /* one for each instruction */
	unsigned lanes;
};

/* With `fold`, long stretches without samples are folded. */
void listing_build(struct listing *out, const struct annotation *annotation, bool fold);
void listing_free(struct listing *listing);

/* Whether the user's locale has the characters for drawing lines. */
bool listing_may_use_unicode(void);
/* Takes `lanes` + 2 columns, or none if there are no lanes. */
void listing_add_arrows(struct buffer *out, const struct listing *listing, struct listing_row row,
			bool in_unicode);
