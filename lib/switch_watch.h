/*
 * A word in memory that changes whenever the calling thread is switched in: the sequence lock of a
 * dummy event's page. It needs no descriptor. All of this is async-signal-safe.
 */
#pragma once

#include <stdbool.h>
#include <takt.h>

enum {
	WATCH_STEP = 2 /* what one switch adds to the word */
};

/* Under a seccomp filter, such as systemd's, the mere attempt can kill the program. */
bool takt_watch_is_risky(void);

/* Returns TAKT_CLOCK_FAST, or why there is no watch. */
enum takt_clock_state takt_watch_open(const uint32_t **word);
void takt_watch_close(const uint32_t *word);
