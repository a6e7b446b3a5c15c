/* The sections that describe a recording: after the data in a file, and as records in a pipe. */
#include "perfdata/loader.h"

/* A 32-bit size, then that many bytes of text and padding. */
static const char *take_string(struct loader *loader, struct cursor *in)
{
	struct intern_table *strings = &loader->recording->strings;
	struct cursor text = cursor_split(in, cursor_u32(in));
	uint32_t number =
		intern(strings, text.at, strnlen((const char *)text.at, cursor_left(&text)));
	return intern_key(strings, number);
}

static void load_command_line(struct loader *loader, struct cursor *in)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	for (uint32_t left = cursor_u32(in); left && !in->overran; left--)
		buffer_format(&line, "%s%s", take_string(loader, in), left > 1 ? " " : "");
	loader->recording->header.command_line =
		intern_string(&loader->recording->strings, buffer_string(&line));
}

static void load_build_ids(struct loader *loader, struct cursor *in)
{
	while (cursor_left(in)) {
		const uint8_t *record = cursor_take(in, sizeof(struct perf_event_header));
		if (!record)
			return;
		struct perf_event_header header = record_header(record);
		if (!load_build_id(loader, header.misc,
				   cursor_split(in, header.size - sizeof(header))))
			in->overran = true;
	}
}

static void load_event_names(struct loader *loader, struct cursor *in)
{
	const struct recording *recording = loader->recording;
	uint32_t count = cursor_u32(in);
	uint32_t attr_size = cursor_u32(in);
	for (uint32_t place = 0; place < count && !in->overran; place++) {
		cursor_take(in, attr_size);
		uint32_t id_count = cursor_u32(in);
		const char *name = take_string(loader, in);
		const uint8_t *ids = cursor_take_array(in, id_count, 8);
		uint32_t index = ids && id_count
					 ? map_get(&recording->index->event_by_id, load_u64(ids))
					 : MAP_ABSENT;
		if (index == MAP_ABSENT)
			index = place;
		if (index < recording->events.count)
			name_event(loader, index, name);
	}
}

static void load_groups(struct loader *loader, struct cursor *in)
{
	struct recording *recording = loader->recording;
	uint32_t count = cursor_u32(in);
	for (size_t next = 0; count && !in->overran; count--) {
		take_string(loader, in);
		uint32_t leader = cursor_u32(in);
		size_t members = cursor_u32(in);
		size_t end = MIN(leader + members, recording->events.count);
		for (next = MAX(next, leader); next < end; next++)
			recording->events.items[next].leader = leader;
	}
}

bool feature_is_wanted(uint64_t feature)
{
	return feature <= FEATURE_EVENT_DESCRIPTIONS || feature == FEATURE_GROUPS;
}

bool load_feature(struct loader *loader, uint64_t feature, struct cursor in)
{
	struct recording *recording = loader->recording;
	struct recording_header *header = &recording->header;
	const char **const texts[] = {
		[FEATURE_HOSTNAME] = &header->hostname,
		[FEATURE_OS_RELEASE] = &header->os_release,
		[FEATURE_VERSION] = &header->recorder_version,
		[FEATURE_ARCH] = &header->arch,
		[FEATURE_CPU_DESCRIPTION] = &header->cpu_description,
		[FEATURE_CPU_ID] = &header->cpu_id,
	};
	/* perf leaves a section empty when it has nothing to say. */
	if (!cursor_left(&in))
		return true;
	if (feature < COUNT_OF(texts) && texts[feature]) {
		const char *text = take_string(loader, &in);
		*texts[feature] = *text ? text : NULL;
	}
	switch (feature) {
	case FEATURE_TRACING_DATA:
		recording->tracing_data.size = 0;
		buffer_add(&recording->tracing_data, in.at, cursor_left(&in));
		break;
	case FEATURE_BUILD_ID:
		load_build_ids(loader, &in);
		break;
	case FEATURE_CPU_COUNT:
		header->cpus_available = cursor_u32(&in);
		header->cpus_online = cursor_u32(&in);
		break;
	case FEATURE_TOTAL_MEMORY:
		header->memory_kb = cursor_u64(&in);
		break;
	case FEATURE_COMMAND_LINE:
		load_command_line(loader, &in);
		break;
	case FEATURE_EVENT_DESCRIPTIONS:
		load_event_names(loader, &in);
		break;
	case FEATURE_GROUPS:
		load_groups(loader, &in);
		break;
	default:
		break;
	}
	return !in.overran;
}
