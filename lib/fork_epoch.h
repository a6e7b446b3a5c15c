/*
 * Tells a forked child from its parent. A child inherits pointers to event pages but not the pages,
 * and pthread_atfork() misses _Fork() and clone(). So the kernel tells us, by wiping a page.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Holds the epoch; 0 in a child until it asks for its own. NULL before the first is asked for. */
extern uint32_t *takt_fork_epoch_page __attribute__((visibility("hidden")));

/* A number that differs from that of every ancestor, or 0 on failure. Async-signal-safe. */
uint32_t takt_fork_epoch(void);

/* `epoch` came from takt_fork_epoch() and is not 0. */
static inline bool takt_fork_epoch_is_current(uint32_t epoch)
{
	return __atomic_load_n(__atomic_load_n(&takt_fork_epoch_page, __ATOMIC_RELAXED),
			       __ATOMIC_RELAXED) == epoch;
}
