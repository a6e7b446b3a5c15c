/* Finds where a path leads before takt writes there, past no link that a stranger planted. */
#pragma once

#include "base/error.h"
#include "base/file.h"

/* A name in an open folder. The name need not exist, and is a link only in /proc. */
struct place {
	int folder; /* O_PATH */
	char *name;
};

#define PLACE_NONE ((struct place){ .folder = -1 })

/* Root, the user, and whoever ran sudo. */
bool user_is_trusted(uid_t user);

bool place_is_in_proc(const struct place *place);
/* Whether a stranger's entry may be a trap: always for root, else where anyone may write. */
bool place_is_planted(const struct place *place, const struct stat *entry);

/* The error's code is 0 for a planted link. Release the place after an error too. */
MUST_CHECK struct error *place_find(struct place *place, const char *path);
void place_release(struct place *place);
