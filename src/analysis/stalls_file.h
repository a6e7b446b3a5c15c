/* Stall trees from counts that perf took, perhaps on another machine. */
#pragma once

#include "analysis/stalls.h"
#include "events/counter_csv.h"

enum smt_setting {
	SMT_UNKNOWN,
	SMT_OFF,
	SMT_ON,
};

/* Adds trees that are yet to be evaluated. `model` may be NULL if the names fit only one. */
MUST_CHECK struct error *stalls_from_file(struct stalls *stalls, const struct counter_csv *csv,
					  const struct takt_model *model, enum smt_setting smt);
