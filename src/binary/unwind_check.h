/*
 * libdw makes room for every register up to the highest that an unwind table names, and copies that
 * for each state that the table remembers. So a few damaged bytes could cost gigabytes.
 */
#pragma once

#include "binary/elf_file.h"

/* Whether libdw may be given this .eh_frame, which lies at `address`. */
bool eh_frame_is_modest(const struct elf_file *file, Elf_Data *table, uint64_t address);
bool debug_frame_is_modest(const struct elf_file *file, Elf_Data *table);
