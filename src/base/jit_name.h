/* A line of a JIT compiler's map, as a recording holds it. */
#pragma once

#include <stdint.h>

struct jit_name {
	uint32_t pid;
	uint32_t line;	/* of two with the same `since`, the higher one wins */
	uint64_t since; /* a sample's time: from then on it replaces the names that it overlaps */
	uint64_t start, size;
	const char *name;
};
