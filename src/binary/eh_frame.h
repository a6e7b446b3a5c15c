/* The parts of .eh_frame's layout that libdw leaves to its callers. */
#pragma once

#include "base/cursor.h"
#include "binary/elf_file.h"

/* A number in this pointer encoding, without the base that it counts from. */
uint64_t eh_read_value(const struct elf_file *file, struct cursor *in, unsigned encoding);
/* How the entries that share a common entry write their addresses. `in` is at its version. */
unsigned eh_read_encoding(const struct elf_file *file, struct cursor *in);
/* Without section headers, .eh_frame_hdr tells where .eh_frame starts, and its segment ends it. */
GElf_Shdr eh_locate_by_segments(const struct elf_file *file);
