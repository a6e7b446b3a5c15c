#pragma once

#include "analysis/export_pprof.h"
#include "render/output.h"

/* The first part of the message, which needs no tables yet. */
void pprof_encode_samples(struct buffer *message, const struct pprof *pprof);
/* Adds the rest to `message`, and writes it gzipped. */
void pprof_write(struct output *out, struct buffer *message, const struct pprof *pprof);
