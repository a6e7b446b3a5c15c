/*
 * The code that a recording mapped, and the functions in it. A binary is found, checked against the
 * recording and read on its first look-up. All calls but binary_set_add() are thread-safe.
 */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/jit_name.h"
#include "base/reach.h"
#include "base/warnings.h"

/* Each kind says what an `offset` into it means. */
enum binary_kind {
	BINARY_FILE,	      /* the offset in the file */
	BINARY_VDSO,	      /* the offset in its image */
	BINARY_JIT,	      /* the run-time address, in anonymous memory of process `pid` */
	BINARY_KERNEL,	      /* the run-time address */
	BINARY_MODULE,	      /* the run-time address */
	BINARY_KERNEL_SYMBOL, /* the offset in one generated function, which `path` names */
	BINARY_OPAQUE,	      /* nothing to read, as for [vsyscall] or a guest */
};

/* What a recording says of a binary. What it does not say is 0 or NULL. */
struct binary_ref {
	enum binary_kind kind;
	const char *path; /* as recorded; it may end in " (deleted)" */
	struct build_id id;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t pid;		 /* BINARY_JIT; for a file, a process that mapped it */
	bool is_32_bit;		 /* BINARY_VDSO: it was mapped below 4 GiB */
	const char *anchor_name; /* BINARY_KERNEL: "_text" or "_stext" */
	uint64_t anchor;	 /* the run-time address of that symbol, or of a module's start */
};

/* Asked before the path is tried. `open` returns a descriptor for the caller to close, or -1. */
struct file_source {
	int (*open)(void *context, const struct binary_ref *ref);
	void *context;
};

struct binary_options {
	/* From the user. */
	const char *symfs, *vmlinux, *kallsyms;
	bool keep_mangled;
	bool may_download; /* from the servers in $DEBUGINFOD_URLS; never while recording */

	/* From the recording; NULL or 0 when unknown. */
	const char *hostname, *os_release, *arch;
	int64_t written_at;
	const char *kernel_symbols_key;
	uint32_t recording_owner; /* this user's JIT maps are trusted */

	/* NULL, or a complete set that outlives this one, and lends it the builds both have. */
	const struct binary_set *earlier;

	struct file_source files; /* only while recording */
	struct warnings *warnings;
};

enum binary_state {
	BINARY_UNREAD,
	BINARY_READ,
	BINARY_MISSING,
	BINARY_MISMATCHED, /* only a different build was found, so nothing in it has a name */
};

struct binary_set;
struct binary;

/* The strings in `options` must outlive the set. */
struct binary_set *binary_set_new(const struct binary_options *options);
void binary_set_free(struct binary_set *set);
/* Copies `ref`, and reads nothing. Refs to the same build at the same path give the same binary. */
struct binary *binary_set_add(struct binary_set *set, const struct binary_ref *ref);
/* Whether a look-up may ask a server for a file. */
bool binary_set_downloads(const struct binary_set *set);
size_t binary_set_count(const struct binary_set *set);
struct binary *binary_set_at(const struct binary_set *set, size_t index);

/* Differs within a set. Without an earlier set, it is the binary's place in its own. */
uint32_t binary_index(const struct binary *binary);
enum binary_kind binary_kind(const struct binary *binary);
enum binary_state binary_state(const struct binary *binary);
/* As `perf report` shows it: the base name, [kernel.kallsyms], [module], [JIT] tid N, and so on. */
const char *binary_name(const struct binary *binary);
/* As `perf script` shows it. */
const char *binary_path(const struct binary *binary);
/* As recorded. */
const struct build_id *binary_build_id(const struct binary *binary);

struct function {
	uint32_t id;	/* tells it from the binary's other functions */
	bool has_name;	/* false if only the unwind table knows it */
	uint64_t start; /* as an offset */
	uint64_t size;
	uint64_t address; /* of its start, as objdump shows it */
};

/* Finds the function that holds `offset`. Returns false if none is known to. */
bool binary_find_function(struct binary *binary, uint64_t offset, struct function *out);

/*
 * The same at a sample's time, which matters where generated code took the place of other code.
 * It narrows `reach`.
 */
bool binary_find_function_at(struct binary *binary, uint64_t offset, uint64_t moment,
			     struct function *out, struct reach *reach);
/* Before the first look-up, and not thread-safe. Its text must outlive the set. */
void binary_add_jit_name(struct binary *binary, const struct jit_name *name);

/* Demangled on first use, and valid as long as the set. NULL for a function without a name. */
const char *binary_function_name(struct binary *binary, uint32_t id);
/* Replaces the contents of `out` with the name that the symbol table holds. */
void binary_function_raw_name(const struct binary *binary, uint32_t id, struct buffer *out);
