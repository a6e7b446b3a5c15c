/* Reaching tracefs, mounted or not. */
#pragma once

/*
 * Returns a descriptor for the root of tracefs, or -errno. Where it is not mounted and the caller
 * may mount, this is a detached mount, which nobody else sees and which ends with the descriptor.
 */
int takt_tracefs_open(void);
/* What to do when that fails. */
const char *takt_tracefs_hint(void);
