/* Stall trees from this machine's counters. */
#pragma once

#include "analysis/stalls.h"
#include "capture/counting.h"

/* All zeros is empty. */
struct stalls_plan {
	struct takt_pmu pmus[TAKT_MAX_CORE_PMUS];
	struct packing packings[TAKT_MAX_CORE_PMUS];
	size_t pmu_count;
	bool smt;
	struct buffer events; /* in perf's syntax; software events if there is no PMU */
};

/* `model` is used in place of the one that is detected, unless it is NULL. */
MUST_CHECK struct error *stalls_plan(struct stalls_plan *plan, const struct takt_model *model);
void stalls_plan_free(struct stalls_plan *plan);

/* Adds trees that are yet to be evaluated, which point into `plan`. */
void stalls_from_counting(struct stalls *stalls, const struct stalls_plan *plan,
			  struct counting *counting);
