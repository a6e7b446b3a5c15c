/* The file that holds a binary's machine code, checked against the recording. */
#pragma once

#include "binary/loading.h"

struct code_image {
	struct elf_file file;
	uint64_t shift; /* from the addresses in the binary's tables to those in the file */
	/* At the file's addresses: */
	struct symbol_table data; /* variables and GOT slots */
	struct symbol_table
		relocations; /* in a module's code, each named after what it refers to */
};

/* Opened once, and then read-only and valid as long as the binary. */
MUST_CHECK struct error *binary_code_image(struct binary *binary, const struct code_image **out);
void code_image_free(struct code_image *image);

/* Replaces `out` with the function's bytes. False unless the file has them all. */
bool code_image_read(const struct code_image *image, const struct function *function,
		     struct buffer *out);

/* Fills the two tables. */
void code_image_read_names(struct code_image *image, const struct elf_file *debug);

/* The given or installed image of the recorded kernel. */
bool open_vmlinux(struct binary *kernel, bool (*is_of_use)(const struct elf_file *),
		  struct code_image *out);
