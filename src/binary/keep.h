/* Private copies in takt's cache, so that a recording keeps its names after a rebuild or reboot. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* The GNU build id of the open ELF file or, if it has none, its content hash. False if not ELF. */
bool identify_file(int fd, struct build_id *out);
/* Of the running system; false if there is none to be had. */
bool identify_running_kernel(struct build_id *out);
bool identify_loaded_module(const char *name, struct build_id *out);
bool identify_running_vdso(struct build_id *out);

/* Each of these is quick when the cache already has the copy, and safe beside other takts. */

/* The open file's debug file as the process sees it, if it sees other files than we do; or -1. */
int open_debug_file_in_process(uint32_t pid, int fd, const char *path);
/* Keeps the open file, which is known as `path`, and its debug file unless `debug_fd` is -1. */
MUST_CHECK struct error *keep_file(int fd, int debug_fd, const char *path,
				   const struct build_id *id);
MUST_CHECK struct error *keep_running_vdso(void);
/* `key` is for NOTE_KERNEL_SYMBOLS, and the caller frees it. It is NULL if addresses are hidden. */
MUST_CHECK struct error *keep_kernel_symbols(char **key);

struct kernel_text {
	const char *anchor_name;
	uint64_t start, end;
};

/* Where the running kernel's code lies, from the cache if it can. False if that is hidden. */
bool find_running_kernel_text(struct kernel_text *out);

/* Removes the copies used longest ago until the cache is within its cap. */
void keep_within_cap(void);
