/* What is left of a function's name without the marks that differ from build to build. */
#pragma once

#include "base/buffer.h"

/* Drops what makes a local name unique, as .llvm.123 does. Namesakes then have one name. */
void name_drop_unique_marks(struct buffer *name);
/* Drops those and the marks of clones and split parts, such as .isra.0 and .cold. */
void name_drop_clone_marks(struct buffer *name);
/* Whether `text` starts with any such mark. */
bool name_starts_with_mark(const char *text);
/* Drops the digits, so that libfoo-1.2.so.3 and libfoo-1.10.so.4 are alike. */
void name_drop_version(struct buffer *name);
