/* One of the events that a recording sampled. */
#pragma once

#include "base/memory.h"
#include "perfdata/format.h"

/* Where a sample record's first fields lie, which is the same in all of an event's samples. */
struct sample_offsets {
	uint8_t time, cpu; /* 0 if absent */
	uint8_t rest;	   /* 0 unless only a call chain and raw data can follow */
};

struct event {
	struct perf_event_attr attr;
	struct sample_offsets offsets;
	const char *name;
	uint32_t index;	   /* among the recording's events */
	uint32_t leader;   /* the index of its group's leader, or its own */
	uint32_t id_count; /* one for each CPU and thread that it was opened on */
	uint64_t sample_records;
	/* The kernel's totals at the end of a recording by takt; 0 when unknown. */
	uint64_t total_count, running_ns;
	double cycles_per_ns; /* for cycles, if the recording shows how fast they ran; else 0 */
};

/* Its period is in nanoseconds. */
bool event_is_clock(const struct event *event);
bool event_is_cycles(const struct event *event);
/* It exists only to carry mappings and names, and never has samples. */
bool event_is_dummy(const struct event *event);
/* The name that perf gives these attributes when the recording has none. The caller frees it. */
char *event_default_name(const struct perf_event_attr *attr);
