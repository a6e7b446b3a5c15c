#include "lib/event_traits.h"

#include <string.h>

bool takt_event_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

bool takt_event_is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

bool takt_event_is_for_any_core(const struct takt_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	return !event->pmu[0] &&
	       (attr->type == PERF_TYPE_RAW ||
		(takt_event_is_generic(attr) && !(attr->config >> PERF_PMU_TYPE_SHIFT)));
}

void takt_event_address_to_core(struct perf_event_attr *attr, uint32_t pmu_type)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = pmu_type;
	else if (takt_event_is_generic(attr) && !(attr->config >> PERF_PMU_TYPE_SHIFT))
		attr->config |= (uint64_t)pmu_type << PERF_PMU_TYPE_SHIFT;
}

bool takt_event_needs_pmu(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

bool takt_event_only_in_kernel(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE &&
		(attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		 attr->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

bool takt_event_reads_zero(const struct takt_event *event)
{
	/* These are given the program's registers: system calls, and the usual names of uprobes. */
	static const char *const in_user_mode[] = { "syscalls/", "uprobes/", "probe_", "sdt_" };
	for (size_t i = 0; i < sizeof(in_user_mode) / sizeof(*in_user_mode); i++)
		if (strncmp(event->tracepoint, in_user_mode[i], strlen(in_user_mode[i])) == 0)
			return false;
	return event->attr.exclude_kernel && takt_event_only_in_kernel(&event->attr);
}
