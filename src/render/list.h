/* The output of `takt list`. */
#pragma once

#include "events/catalog.h"
#include "render/output.h"

void list_write(const struct catalog *catalog, enum output_format format, bool with_descriptions,
		struct output *out);
