/* What the recorder and the readers agree on about a JIT compiler's map. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/jit_name.h"

enum {
	JIT_MAP_SIZE_MAX = 1 << 30
};

/* Fills the start, the size and the name, which points into `line`. */
bool jit_map_parse_line(char *line, struct jit_name *out);
/* Anyone can write to /tmp, so only root, this user and the process's own user are believed. */
bool jit_map_trusts(uid_t owner, uid_t user_of_process);
