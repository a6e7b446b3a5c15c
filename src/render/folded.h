#pragma once

#include "analysis/export_folded.h"
#include "render/output.h"

/* Each line ends in its period, or in its number of samples. */
void folded_write(struct output *out, const struct folded *folded, bool counts_samples);
