#include "perfdata/event.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "lib/event_names.h"
#include "lib/event_traits.h"

bool event_is_clock(const struct event *event)
{
	return takt_event_is_clock(&event->attr);
}

bool event_is_cycles(const struct event *event)
{
	/* On a hybrid CPU the upper half names the PMU. */
	uint32_t config = (uint32_t)event->attr.config;
	if (event->attr.type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES;
	return event->name &&
	       (strstr(event->name, "/cycles/") || strstr(event->name, "/cpu-cycles/") ||
		strstr(event->name, "/cpu_cycles/"));
}

bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_DUMMY && !event->sample_records;
}

static void add_base_name(struct buffer *out, const struct perf_event_attr *attr)
{
	uint64_t config = attr->config;
	/* On a hybrid CPU the upper half names the PMU. */
	uint64_t plain = attr->type == PERF_TYPE_HARDWARE ? (uint32_t)config : config;
	const struct takt_named_event *known = takt_named_events;
	while (known->name && (known->type != attr->type || known->config != plain))
		known++;
	if (known->name)
		buffer_add_text(out, known->name);
	else if (attr->type == PERF_TYPE_RAW)
		buffer_format(out, "r%" PRIx64, config);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		buffer_format(out, "tracepoint-%" PRIu64, config);
	else
		buffer_format(out, "type-%u/config=0x%" PRIx64 "/", attr->type, config);
}

char *event_default_name(const struct perf_event_attr *attr)
{
	struct buffer name = { 0 };
	add_base_name(&name, attr);
	bool narrowed = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	if (narrowed || attr->precise_ip)
		buffer_add_char(&name, ':');
	if (narrowed)
		buffer_format(&name, "%s%s%s", attr->exclude_kernel ? "" : "k",
			      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	buffer_repeat(&name, 'p', attr->precise_ip);
	return buffer_string(&name);
}
