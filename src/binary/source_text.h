/* The text of a source file, if it is still what was compiled. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"

/* All zeros has no lines. */
struct source_text {
	struct buffer bytes;
	VEC(const char *) lines;
};

/* `path` is from the binary's line table. `out` stays empty if the file is absent or changed. */
void source_text_read(struct source_text *out, struct binary *binary, const char *path);
/* Without its line end. Lines count from 1. NULL if there is none. */
const char *source_text_line(const struct source_text *text, uint32_t line);
void source_text_free(struct source_text *text);
