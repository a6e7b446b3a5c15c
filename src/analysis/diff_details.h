/*
 * A comparison made again with addresses and stacks, which side_by_side_build() needs. That takes
 * longer, so it starts in the background while a reader still looks at the table.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "analysis/diff.h"

struct diff_details {
	const struct diff *outline;
	struct profile_options wanted;
	struct profile profiles[SIDES];
	struct diff diff; /* has no tables until it is made */
	pthread_t thread;
	bool has_thread;
	atomic_bool is_unwanted;
};

/* `built_with` made the outline's profiles. Both must outlive `out`, which must not move. */
void diff_details_start(struct diff_details *out, const struct diff *outline,
			const struct profile_options *built_with);
/* Whether diff_details_finish() has succeeded. */
bool diff_details_is_finished(const struct diff_details *details);
/* Returns once `diff` is made. */
MUST_CHECK struct error *diff_details_finish(struct diff_details *details);
void diff_details_free(struct diff_details *details);
