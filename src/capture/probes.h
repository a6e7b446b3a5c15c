/* The trials behind `takt doctor`. Each has a process to itself, and may alter that process. */
#pragma once

#include "base/error.h"
#include "capture/doctor.h"

typedef void probe(struct finding *out);

probe probe_sampling, probe_kernel_sampling, probe_system_sampling, probe_tracepoints;
probe probe_locked_memory, probe_sample_rate, probe_stack_depth;
probe probe_kernel_symbols, probe_counters, probe_cpu_model, probe_user_reads, probe_fast_clock;
probe probe_descriptors, probe_cache;

/* The text is laid out like an error's message: lines after the first are the fix. */
void conclude(struct finding *out, enum verdict verdict, const char *format, ...) PRINTF_LIKE(3, 4);
/* If there is an error: concludes with its message, frees it, and returns true. */
bool conclude_on_error(struct finding *out, enum verdict verdict, struct error *error);
