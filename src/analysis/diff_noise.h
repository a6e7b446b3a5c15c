/* Whether a difference between two sums of samples is more than sampling would give. */
#pragma once

#include "analysis/diff_match.h"

struct diff_amount {
	uint64_t samples, period;
	double period_squares;
};

static inline struct diff_amount diff_amount_of(const struct profile_entry *entry)
{
	return (struct diff_amount){ entry->samples, entry->period, entry->period_squares };
}

static inline void diff_amount_add(struct diff_amount *sum, struct diff_amount more)
{
	sum->samples += more.samples;
	sum->period += more.period;
	sum->period_squares += more.period_squares;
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
