/* Other files of the same build as a binary. Each is checked before it is returned. */
#pragma once

#include "binary/elf_file.h"

/* The copy that takt keeps, or else the one that perf keeps. */
bool open_kept_binary(const struct build_id *id, struct elf_file *out);

/* A debug file with a symbol table, under /usr/lib/debug in `root`, which may be "". */
bool open_debug_file_by_id(const char *root, const struct build_id *id, struct elf_file *out);
/* The same, or else the one that `binary`, which is known as `path`, links to. */
bool open_installed_debug_file(const char *root, const char *path, const struct elf_file *binary,
			       struct elf_file *out);
/* A kept debug file, or a copy that was kept before the binary was stripped. */
bool open_kept_debug_file(const struct build_id *id, struct elf_file *out);
/* The small debug file that some distributions pack into the binary. */
bool open_embedded_debug_file(const struct elf_file *binary, struct elf_file *out);
