/* The stall tree as text, JSON, CSV or a page. */
#pragma once

#include "analysis/stalls.h"
#include "render/output.h"

void stalls_write(struct output *out, const struct stalls *stalls, enum output_format format);
/* `subject` is what was measured, or NULL. */
void stalls_write_html(struct output *out, const struct stalls *stalls, const char *subject);
