/* A binary's functions as the linker knew them, for telling namesakes apart. Thread-safe. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"

/* Whether two binaries that were read, from any sets, number and place their functions alike. */
bool binary_is_same_build(const struct binary *a, const struct binary *b);
/* Whether it was read, and has names for its local functions too. */
bool binary_has_all_names(const struct binary *binary);

/* The ids below this are the functions of its symbol table, in order of address. */
uint32_t binary_symbol_count(const struct binary *binary);
/* Replaces `out` with the name of a function that has one, mangled and with any clone suffix. */
void binary_linkage_name(struct binary *binary, uint32_t id, struct buffer *out);
