/* Whether a difference between two sums of samples is more than sampling would give. */
#pragma once

#include "analysis/diff_match.h"

struct diff_amount {
	uint64_t samples, period;
	double period_squares;
};

static inline void diff_amount_add(struct diff_amount *sum, const struct profile_entry *entry)
{
	sum->samples += entry->samples;
	sum->period += entry->period;
	sum->period_squares += entry->period_squares;
}

enum diff_verdict {
	VERDICT_NOISE,
	VERDICT_UNSURE, /* more than noise, but what a recording lacks could explain it */
	VERDICT_SIGNIFICANT,
};

/* How one side was sampled. */
struct sampling_noise {
	struct diff_amount total;
	double missing; /* the most period that it may lack; INFINITY if there is no telling */
};

/* `tests` is the number of differences that are judged together. */
enum diff_verdict diff_judge(const struct sampling_noise noise[SIDES],
			     const struct diff_amount amounts[SIDES], size_t tests, bool as_shares);
