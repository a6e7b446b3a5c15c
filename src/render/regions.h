/* The table of regions as text, JSON or CSV. */
#pragma once

#include "analysis/regions.h"
#include "render/output.h"

void regions_write(struct output *out, const struct regions *regions, enum output_format format);
