/* The functions of a kernel and its modules, at the addresses that they had in one boot. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "binary/symbol_table.h"

struct kernel_module {
	char name[64];
	uint64_t start, end;
	struct build_id id;
};

/* Each is 0 if unknown. */
struct kernel_marks {
	uint64_t text, stext, etext;
	uint64_t end; /* of the last function that is not in a module */
};

/* All zeros is empty. */
struct kallsyms {
	struct symbol_table table;
	struct kernel_marks marks;
	VEC(struct kernel_module) modules;
};

/* Reads the text form. False with errno set; ENODATA if it has no function with an address. */
bool kallsyms_parse(const char *path, struct kallsyms *out);
/* Stores them in the cache, in a form that needs no parsing. */
MUST_CHECK struct error *kallsyms_store(const char *key, const struct kallsyms *symbols);
/* Reads that form. Takes over `fd`, which may be negative. */
bool kallsyms_load(int fd, struct kallsyms *out);
void kallsyms_free(struct kallsyms *symbols);

struct kernel_module *kallsyms_find_module(const struct kallsyms *symbols, const char *name);

#define KALLSYMS_HIDDEN                                        \
	"/proc/kallsyms hides its addresses from this user\n"  \
	"Run as root, or: sudo sysctl kernel.kptr_restrict=0 " \
	"kernel.perf_event_paranoid=1"

bool kallsyms_shows_addresses(void);
/* From the cache, or else from /proc and into the cache. False if addresses are hidden. */
bool kallsyms_of_running_kernel(struct kallsyms *out);
/* How the keys of all boots of one build start, for the caller to free. */
char *kallsyms_key_prefix(const struct build_id *kernel);
