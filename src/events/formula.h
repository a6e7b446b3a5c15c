/* The formulas of the CPU models; lib/model.h gives their syntax. */
#pragma once

#include "base/error.h"

/* The value of a name, or NaN if it is not known. */
typedef double formula_lookup(void *context, const char *name);

/*
 * NaN if a value that it needs is, or a divisor is 0. `lookup` is not asked for the names in the
 * branch of an if() that is not taken, so it can also be used to learn what a formula needs.
 */
MUST_CHECK struct error *formula_evaluate(const char *formula, formula_lookup *lookup,
					  void *context, double *out);
