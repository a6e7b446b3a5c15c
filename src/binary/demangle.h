/* C++ and Rust names, as perf shows them: without parameters, and without Rust's hash. */
#pragma once

#include "base/buffer.h"

/* Leaves alone a name that is not mangled, or is out of all proportion. Keeps a suffix from '@'. */
void demangle_in_place(struct buffer *name);
