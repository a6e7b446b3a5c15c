/* Stand-ins for a CPU that has no model. Their events have no codes, and are opened by alias. */
#pragma once

#include "lib/model.h"

/* From the events that sysfs publishes for `pmu`, or else from the kernel's generic ones. */
const struct takt_model *generic_model_of(const char *pmu);
/* Ends with NULL. */
extern const struct takt_model *const generic_models[];

static inline bool model_is_generic(const struct takt_model *model)
{
	return !model->cpus->vendor;
}
