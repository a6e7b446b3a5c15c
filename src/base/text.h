/* Names from recordings and binaries are arbitrary bytes. These keep them text. */
#pragma once

#include "base/buffer.h"

/*
 * Decodes the UTF-8 character at `text`, which has `size` > 0 bytes left.
 * Returns its length, or 0 if the bytes are not valid UTF-8.
 */
size_t text_decode(const char *text, size_t size, uint32_t *character);

/* Appends `text` with control characters, direction overrides and invalid UTF-8 as \xNN. */
void text_add_printable(struct buffer *out, const char *text, size_t size);
