/* How far long work has come. Workers update it, and the command line draws it. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct progress {
	_Atomic(const char *) phase;  /* a string literal, such as "reading" */
	_Atomic uint64_t done, total; /* in any unit; but with no `total`, `done` is bytes */
};

/* In both calls `progress` may be NULL. Work that joins an unfinished phase adds to it. */
static inline void progress_begin(struct progress *progress, const char *phase, uint64_t total)
{
	if (!progress)
		return;
	if (atomic_exchange(&progress->phase, phase) == phase && progress->done < progress->total) {
		progress->total += total;
	} else {
		progress->done = 0;
		progress->total = total;
	}
}

static inline void progress_add(struct progress *progress, uint64_t amount)
{
	if (progress)
		atomic_fetch_add_explicit(&progress->done, amount, memory_order_relaxed);
}
