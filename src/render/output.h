/* Text on its way to a file, written in large pieces. Write errors show in ferror(). */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML, /* only from flag_set_format_or_html() */
};

struct output {
	FILE *file;
	struct buffer text;
};

enum {
	OUTPUT_PIECE_SIZE = 1 << 16
};

static inline void output_flush(struct output *out)
{
	if (out->text.size)
		fwrite(out->text.data, 1, out->text.size, out->file);
	out->text.size = 0;
}

/* Call this between lines, so that the text never piles up. */
static inline void output_drain(struct output *out)
{
	if (out->text.size >= OUTPUT_PIECE_SIZE)
		output_flush(out);
}

/* Writes what is left. The file stays open. */
static inline void output_finish(struct output *out)
{
	output_flush(out);
	buffer_free(&out->text);
}
