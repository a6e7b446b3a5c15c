/* Telling which build a file is, and naming it after that. */
#pragma once

#include "binary/elf_file.h"

struct id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

struct id_text build_id_text(const struct build_id *id);
/* `folder`/.build-id/xx/yyyy`suffix`, for the caller to free. */
char *build_id_path(const char *folder, const struct build_id *id, const char *suffix);

/* A short hash of some bytes, in hexadecimal. */
struct id_text hash_text(const struct buffer *bytes);

bool elf_file_has_id(const struct elf_file *file, const struct build_id *id);
/* Whether the file has the checksum that a debug link gives. */
bool elf_file_has_crc(const struct elf_file *file, uint32_t crc);

/* The vDSO of this process. */
bool open_running_vdso(struct elf_file *out);
