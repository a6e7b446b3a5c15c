#include "profile/filter.h"

#include <stdio.h>

static bool lacks_field(const struct recording *recording, uint64_t field)
{
	VEC_FOR_EACH(event, &recording->events)
		if (event->sample_records && !(event->attr.sample_type & field))
			return true;
	return false;
}

struct error *sample_filter_check(const struct sample_filter *filter,
				  const struct recording *recording)
{
	if (filter->cpus.count && lacks_field(recording, PERF_SAMPLE_CPU))
		return error_hint(
			error_new(
				"cannot filter by CPU: the samples in %s do not say where they ran",
				recording->name),
			"Record with --sample-cpu or -a.");
	if (filter->time && lacks_field(recording, PERF_SAMPLE_TIME))
		return error_hint(error_new("cannot filter by time: the samples in %s have none",
					    recording->name),
				  "Record with -T.");
	return NULL;
}

static bool is_listed(const name_list *names, const char *name)
{
	VEC_FOR_EACH(listed, names)
		if (strcmp(*listed, name) == 0)
			return true;
	return false;
}

bool sample_filter_takes_comm(const struct sample_filter *filter, const char *comm, uint32_t tid)
{
	if (!filter->comms.count)
		return true;
	char unnamed[16];
	if (!comm)
		snprintf(unnamed, sizeof(unnamed), ":%d", (int)tid);
	return is_listed(&filter->comms, comm ? comm : unnamed);
}

static bool takes_binary(const name_list *dsos, const struct binary *binary)
{
	if (!binary)
		return is_listed(dsos, "[unknown]");
	return is_listed(dsos, binary_name(binary)) || is_listed(dsos, binary_path(binary));
}

bool sample_filter_takes_frame(const struct sample_filter *filter, const struct frame *frame)
{
	if (filter->dsos.count && !takes_binary(&filter->dsos, frame->binary))
		return false;
	if (filter->takes_frame && !filter->takes_frame(frame, filter->context))
		return false;
	if (!filter->symbols.count)
		return true;
	AUTO(buffer_free) struct buffer label = { 0 };
	frame_add_label(&label, frame);
	if (is_listed(&filter->symbols, buffer_string(&label)))
		return true;
	/* Nobody knows which version libc gives a function. A stub is not the function, though. */
	char *version = strchr(buffer_string(&label), '@');
	if (!version || strcmp(version, "@plt") == 0)
		return false;
	*version = '\0';
	return is_listed(&filter->symbols, label.data);
}
