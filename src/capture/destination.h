/* Where a recording goes. An earlier one is set aside only when the new one is under way. */
#pragma once

#include "base/path.h"

struct destination {
	int fd;
	bool is_pipe;
	bool is_hidden;
	struct place place;
	char *temporary; /* its name until destination_commit() */
	int displaced;	 /* holds the former NAME.old, whose deletion could stall the recorder */
};

#define DESTINATION_NONE \
	((struct destination){ .fd = -1, .place = { .folder = -1 }, .displaced = -1 })

/* "-" is standard output. */
MUST_CHECK struct error *destination_open(struct destination *destination, const char *name);
/* Takes the temporary name away, if it can, so that no abrupt end leaves the file behind. */
void destination_hide(struct destination *destination);
/* Renames an existing file to NAME.old, and gives the new one its name. */
MUST_CHECK struct error *destination_commit(struct destination *destination);
/* Removes the file unless it was committed. */
void destination_close(struct destination *destination);
