/* The text form of annotated functions. */
#pragma once

#include "render/annotate.h"
#include "render/sheet.h"

void annotate_text_function(const struct annotate_writer *writer,
			    const struct annotation *annotation);
void annotate_text_end(const struct annotate_writer *writer, const struct annotate_gaps *gaps);

enum annotate_part {
	ANNOTATE_LISTING,
	ANNOTATE_SUBTOTALS
};

/* The same lines, never cut or coloured. Each table starts with a blank line and its titles. */
void annotate_lay_out(struct sheet *out, const struct annotation *annotation,
		      const struct annotate_style *style, enum annotate_part part);
/* "cpu-clock: 12.50% of the recording, 100 samples, 25.0 ms" */
void annotate_add_total(struct buffer *text, const struct event_profile *source, struct cost cost);
