/* Two profiles compared function by function, in absolute periods. */
#pragma once

#include "analysis/diff_noise.h"
#include "analysis/entry_index.h"

struct diff_options {
	const char *event; /* only this one; NULL for all that both sides have */
	bool as_shares;	   /* rank and judge rows by their share of each side's total */
};

struct diff_row {
	struct diff_amount amounts[SIDES]; /* its own, without callees */
	uint32_t function;		   /* index into the matching's `functions` */
	enum diff_verdict verdict;
};

struct diff_table {
	const struct event_profile *source[SIDES];
	struct sampling_noise noise[SIDES]; /* with the totals; for diff_judge() */
	enum diff_verdict verdict;	    /* on the totals */
	VEC(struct diff_row) rows;	    /* the largest change first */
};

struct diff {
	const struct profile *profile[SIDES];
	struct diff_options options;
	struct matching matching;
	struct entry_index entries[SIDES];
	VEC(struct diff_table) tables; /* one for each event that both sides have; at least one */
};

/* profile_build() for both sides at once. `out` starts as zeros; free it after a failure too. */
MUST_CHECK struct error *diff_build_profiles(struct profile out[SIDES], const struct replay *before,
					     const struct replay *after,
					     const struct profile_options *options);

/* Fails if they have no event in common. The profiles must outlive the diff. */
MUST_CHECK struct error *diff_build(struct diff *out, const struct profile *before,
				    const struct profile *after,
				    const struct diff_options *options);
/* Also takes a diff that is all zeros. */
void diff_free(struct diff *diff);

/* After less before, kept within the type's range. */
int64_t diff_delta(uint64_t before, uint64_t after);
/* A row's part of one side's total, from 0 to 1; NaN if that side has no samples. */
double diff_share(const struct diff_table *table, const struct diff_row *row, enum diff_side side);
/* By how many percent the total grew; INFINITY from nothing. */
double diff_growth(const struct diff_table *table);
/* Whether it grew significantly, and by more than `percent` even if `before` lacks all it may. */
bool diff_grew_above(const struct diff_table *table, double percent);
