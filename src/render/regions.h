/* The table of regions as text, JSON, CSV or a page. */
#pragma once

#include "analysis/regions.h"
#include "base/warnings.h"
#include "render/output.h"

void regions_write(struct output *out, const struct regions *regions, enum output_format format);
/* Takes the warnings from `gaps`, to show them above the table. */
void regions_write_html(struct output *out, const struct regions *regions, const char *program,
			struct warnings *gaps);
