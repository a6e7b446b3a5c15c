#pragma once

#include "analysis/export_pprof.h"
#include "render/output.h"

/* Writes a gzipped Profile message. */
void pprof_write(struct output *out, const struct pprof *pprof);
