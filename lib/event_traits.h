/* What kind of thing an encoded event counts, and where. */
#pragma once

#include "lib/events.h"

/* It counts nanoseconds, in the kernel too, whatever is excluded. */
bool takt_event_is_clock(const struct perf_event_attr *attr);
/* A hardware or cache event that the kernel translates for each CPU. */
bool takt_event_is_generic(const struct perf_event_attr *attr);
/* A generic or raw event that names no kind of core. */
bool takt_event_is_for_any_core(const struct takt_event *event);
/* Ties such an event to one kind, and leaves any other alone. */
void takt_event_address_to_core(struct perf_event_attr *attr, uint32_t pmu_type);

bool takt_event_needs_pmu(const struct perf_event_attr *attr);
/* Such an event would read 0 with the kernel left out. */
bool takt_event_only_in_kernel(const struct perf_event_attr *attr);
/* Whether it leaves the kernel out, although it happens nowhere else. */
bool takt_event_reads_zero(const struct takt_event *event);
