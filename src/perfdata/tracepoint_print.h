/* Turns a tracepoint's raw data into the text that its print format describes. */
#pragma once

#include "perfdata/tracepoint.h"

struct trace_printer;

/* Names kernel code, for %ps and %pS. */
struct kernel_namer {
	/* Returns false, having added nothing, if no function is known at `address`. */
	bool (*add_name)(void *context, struct buffer *out, uint64_t address, bool with_offset);
	void *context;
};

/* Both arguments must outlive it. A format that cannot be compiled prints as name=value. */
NEVER_NULL struct trace_printer *trace_printer_new(const struct tracepoints *tracepoints,
						   const struct tracepoint *tracepoint);
void trace_printer_free(struct trace_printer *printer);

/* Appends printable text, whatever `raw` holds. Threads may share a printer. */
void trace_printer_add(const struct trace_printer *printer, struct buffer *out,
		       struct raw_bytes raw, const struct kernel_namer *namer);
