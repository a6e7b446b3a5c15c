/* An MMAP2 record of executable memory, taken apart. */
#pragma once

#include "base/cursor.h"
#include "perfdata/recording.h"

struct code_mapping {
	uint32_t pid;
	uint64_t start, size, offset;
	struct mapped_file file; /* its path points into the record */
};

/* `in` is what follows the record's header. False if it maps no code. */
bool code_mapping_parse(struct cursor in, uint16_t misc, struct code_mapping *out);
