/* The stall tree as text, JSON or CSV. */
#pragma once

#include "analysis/stalls.h"
#include "render/output.h"

void stalls_write(struct output *out, const struct stalls *stalls, enum output_format format);
