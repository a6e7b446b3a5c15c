#include "perfdata/writer_features.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

uint32_t writer_attr_size(const struct writer_setup *setup)
{
	for (size_t i = 0; i < setup->event_count; i++) {
		const char *bytes = (const char *)&setup->events[i].attr;
		for (size_t at = sizeof(struct perf_event_attr); at > PERF_ATTR_SIZE_VER7; at--)
			if (bytes[at - 1])
				return sizeof(struct perf_event_attr);
	}
	return PERF_ATTR_SIZE_VER7;
}

void put_attr(struct buffer *out, const struct perf_event_attr *attr, uint32_t size)
{
	struct perf_event_attr sized = *attr;
	sized.size = size;
	buffer_add(out, &sized, size);
}

static void put_string(struct buffer *out, const char *text)
{
	put_u32(out, (strlen(text) + 8) & ~7UL);
	put_padded_text(out, text);
}

/* Reads only as far as the first CPU, since the kernel works for each one that it lists. */
static void describe_cpu(struct buffer *out)
{
	FILE *info = fopen("/proc/cpuinfo", "re");
	if (!info)
		return;
	char line[256];
	char model[256];
	while (!out->size && fgets(line, sizeof(line), info) && line[0] != '\n')
		if (sscanf(line, "model name : %255[^\n]", model) == 1)
			put_string(out, model);
	fclose(info);
}

static void describe_machine(struct buffer *features)
{
	struct utsname system;
	if (uname(&system) == 0) {
		put_string(&features[FEATURE_HOSTNAME], system.nodename);
		put_string(&features[FEATURE_OS_RELEASE], system.release);
		put_string(&features[FEATURE_ARCH], system.machine);
	}
	put_u32(&features[FEATURE_CPU_COUNT], sysconf(_SC_NPROCESSORS_CONF));
	put_u32(&features[FEATURE_CPU_COUNT], sysconf(_SC_NPROCESSORS_ONLN));
	put_u64(&features[FEATURE_TOTAL_MEMORY],
		(uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 1024);
	describe_cpu(&features[FEATURE_CPU_DESCRIPTION]);
}

static void describe_command_line(char **words, struct buffer *out)
{
	uint32_t count = 0;
	while (words[count])
		count++;
	put_u32(out, count);
	for (; *words; words++)
		put_string(out, *words);
}

/* One id is enough to tell which event is meant, and keeps this within a record. */
static void describe_events(const struct writer_setup *setup, struct buffer *out)
{
	uint32_t attr_size = writer_attr_size(setup);
	put_u32(out, setup->event_count);
	put_u32(out, attr_size);
	for (size_t i = 0; i < setup->event_count; i++) {
		put_attr(out, &setup->events[i].attr, attr_size);
		put_u32(out, 1);
		put_string(out, setup->events[i].name);
		put_u64(out, setup->events[i].ids[0]);
	}
}

static void describe_groups(const struct writer_setup *setup, struct buffer *out)
{
	AUTO(buffer_free) struct buffer groups = { 0 };
	uint32_t count = 0;
	for (size_t first = 0, end = 1; first < setup->event_count; first = end++) {
		while (end < setup->event_count && setup->events[end].leader == first)
			end++;
		if (end - first > 1) {
			put_string(&groups, "{anon_group}");
			put_u32(&groups, first);
			put_u32(&groups, end - first);
			count++;
		}
	}
	if (count) {
		put_u32(out, count);
		buffer_add(out, groups.data, groups.size);
	}
}

static void describe_compression(int level, struct buffer *out)
{
	enum {
		VERSION = 0,
		ZSTD = 1,
		RATIO_UNKNOWN = 0
	};
	const uint32_t fields[] = { VERSION, ZSTD, level, RATIO_UNKNOWN, 2 * COMPRESSED_SLICE };
	buffer_add(out, fields, sizeof(fields));
}

void writer_describe(const struct writer_setup *setup, struct buffer features[WRITTEN_FEATURES])
{
	buffer_add(&features[FEATURE_TRACING_DATA], setup->tracing_data->data,
		   setup->tracing_data->size);
	describe_machine(features);
	describe_command_line(setup->command_line, &features[FEATURE_COMMAND_LINE]);
	describe_events(setup, &features[FEATURE_EVENT_DESCRIPTIONS]);
	describe_groups(setup, &features[FEATURE_GROUPS]);
	if (setup->compression)
		describe_compression(setup->compression, &features[FEATURE_COMPRESSED]);
}
