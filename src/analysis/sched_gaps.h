/* The times in which a recording may be missing scheduler events. */
#pragma once

#include "perfdata/recording.h"

struct sched_gaps {
	/* In order of `to`. Each `from` is the earliest of its own and all later ones. */
	VEC(struct loss) losses;
};

/* The gaps of one CPU, or with UINT32_MAX of all. */
void sched_gaps_init(struct sched_gaps *gaps, const struct recording *recording, uint32_t cpu);
void sched_gaps_free(struct sched_gaps *gaps);

/* Whether events were lost between these times. */
bool sched_gaps_touch(const struct sched_gaps *gaps, uint64_t from, uint64_t to);
