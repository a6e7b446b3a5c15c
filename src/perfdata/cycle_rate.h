/*
 * How fast cycles ran, in a recording that does not state its running time. Between two samples of
 * a thread that stayed on its CPU, one period passed. If it slept, the gap is longer but never
 * shorter, so the rate is that of the fastest sizeable cluster of gaps.
 */
#pragma once

#include "perfdata/sample.h"

enum {
	CYCLE_RATE_BINS = 256
};

/* All zeros is empty. */
struct cycle_rate {
	uint64_t last_time, last_id;
	uint32_t last_tid, last_cpu;
	struct {
		double cycles, ns;
		uint64_t gaps;
	} bins[CYCLE_RATE_BINS];
};

/* Takes one event's samples in file order. */
void cycle_rate_add(struct cycle_rate *rate, const struct sample *sample);
/* Cycles per nanosecond, or 0 if the samples do not show it. */
double cycle_rate_estimate(const struct cycle_rate *rate);
