/* The shape of an annotated function. */
#pragma once

#include "analysis/annotation.h"

/* The instruction that holds `address`, or NO_INDEX. */
uint32_t annotation_find_instruction(const struct annotation *annotation, uint64_t address);

/* Sets the instructions' targets, and finds their blocks and loops. Leaves all costs NULL. */
void annotation_trace_flow(struct annotation *annotation);
