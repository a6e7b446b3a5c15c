/* takt's private folder of entries that never change. An entry's atime is its last use. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* The name of the copy of a binary, or of its debug file, for the caller to free. */
char *cache_binary_name(const struct build_id *id);
char *cache_debug_name(const struct build_id *id);

/* Opens an entry and marks it as used. -1 if it is absent or another user could have written it. */
int cache_open(const char *name);
/* The same for any entry whose name starts with `prefix`. */
int cache_open_any(const char *prefix);

typedef MUST_CHECK struct error *cache_writer(int fd, const void *context);

/* Makes an entry of about `size` bytes, which appears whole or not at all. */
MUST_CHECK struct error *cache_store(const char *name, uint64_t size, cache_writer *fill,
				     const void *context);

/* Whether entries could be made, without making anything. The caller frees the folder's path. */
MUST_CHECK struct error *cache_check(char **path);
