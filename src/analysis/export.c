#include "analysis/export.h"

#include <strings.h>

enum {
	ADDRESS_DIGITS = 16
};

/* "cycles" also names "cycles:u", but only where no event is called just that. */
static const struct event_profile *find_event(const struct profile *profile, const char *name)
{
	const struct event_profile *found = NULL;
	size_t length = strlen(name);
	size_t matches = 0;
	VEC_FOR_EACH(source, &profile->events) {
		const char *own = source->event->name;
		if (strcmp(own, name) == 0)
			return source;
		if (strncasecmp(own, name, length) == 0 && strchr(":/", own[length])) {
			found = source;
			matches++;
		}
	}
	return matches == 1 ? found : NULL;
}

static void list_events(struct buffer *out, const struct profile *profile)
{
	VEC_FOR_EACH(source, &profile->events)
		buffer_format(out, "%s%s", out->size ? ", " : "", source->event->name);
}

struct error *export_choose_event(const struct profile *profile, const char *name,
				  bool keeps_others, const struct event_profile **out)
{
	const struct replay *replay = profile->replay;
	AUTO(buffer_free) struct buffer names = { 0 };
	list_events(&names, profile);
	if (!profile->events.count)
		return error_new("%s has no sampled events", replay->recording->name);
	if (name) {
		*out = find_event(profile, name);
		return *out ? NULL
			    : error_usage("'%s' does not name one event of %s\nIt has: %s", name,
					  replay->recording->name, buffer_string(&names));
	}
	size_t sampled = 0;
	*out = profile->events.items;
	VEC_FOR_EACH(source, &profile->events)
		if (source->samples && !sampled++)
			*out = source;
	if (sampled > 1 && !keeps_others)
		warnings_add(replay->warnings, "exporting only %s\nChoose with -e among: %s",
			     (*out)->event->name, buffer_string(&names));
	return NULL;
}

uint64_t export_duration(const struct profile *profile, const struct sample_filter *filter)
{
	const struct recording *recording = profile->replay->recording;
	time_ranges ranges = { 0 };
	/* The profile was built with this filter, so it parses. */
	error_free(parse_time_ranges(filter->time, recording, &ranges));
	uint64_t duration = time_ranges_cover(&ranges, recording->totals.first_time,
					      recording->totals.last_time);
	VEC_FREE(&ranges);
	return duration;
}

void export_add_frame_name(struct buffer *out, const struct frame *frame)
{
	/* The label of a function without a name holds its address. */
	if (frame_has_name(frame) || frame->is_truncation ||
	    (frame->has_function && !frame->in_kernel)) {
		frame_add_label(out, frame);
		return;
	}
	const char *place = frame_dso(frame) ?: frame->in_kernel ? KERNEL_PATH : "[unknown]";
	buffer_format(out, *place == '[' ? "%s" : "[%s]", place);
}

void export_add_thread_name(struct buffer *out, const struct profile_task *task)
{
	if (task->comm)
		buffer_add_text(out, task->comm);
	else
		buffer_format(out, ":%d", (int)task->tid);
}

void export_add_event_name(struct buffer *out, const struct event *event)
{
	if (event->attr.type == PERF_TYPE_BREAKPOINT && (int64_t)event->attr.bp_addr < 0) {
		buffer_add_text(out, "mem:[kernel]");
		return;
	}
	for (const char *at = event->name; *at;) {
		size_t digits = strspn(at, "0123456789abcdefABCDEF");
		if (digits >= ADDRESS_DIGITS)
			buffer_add_text(out, "[address]");
		else
			buffer_add(out, at, digits ?: 1);
		at += digits ?: 1;
	}
}
