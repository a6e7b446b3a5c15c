#include "render/about.h"

#include <time.h>

#include "render/cells.h"
#include "render/units.h"

enum {
	MISMATCHES_NAMED = 3,
	HEADER_TITLE_WIDTH = 17,
};

static void add_mismatches(struct buffer *out, const struct quality *quality)
{
	size_t count = quality->mismatched_binaries.count;
	buffer_add_text(out, "; changed since the recording, so without names: ");
	for (size_t i = 0; i < MIN(count, MISMATCHES_NAMED); i++) {
		buffer_add_text(out, i ? ", " : "");
		name_write_text(out, quality->mismatched_binaries.items[i]);
	}
	if (count > MISMATCHES_NAMED)
		buffer_format(out, " and %zu more", count - MISMATCHES_NAMED);
}

/* Such as "; 12 samples unresolved (0.40%)". */
static void add_finding(struct buffer *out, uint64_t count, const char *noun, const char *state,
			uint64_t whole)
{
	if (!count)
		return;
	buffer_add_text(out, "; ");
	units_add_counted(out, count, noun);
	buffer_format(out, " %s (", state);
	units_add_share(out, count, whole);
	buffer_add_char(out, ')');
}

static void add_coverage(struct buffer *out, const struct coverage *coverage)
{
	buffer_add_text(out, "; no sample stands for ");
	units_add_duration(out, coverage->unsampled_ns);
	buffer_add_text(out, " of CPU time (");
	units_add_share(out, coverage->unsampled_ns, coverage->cpu_ns);
	buffer_add_char(out, ')');
	if (coverage->omits_kernel || coverage->omits_user)
		buffer_format(out, ", which includes all time in %s",
			      coverage->omits_kernel ? "the kernel" : "user code");
}

void quality_write_text(struct buffer *out, const struct quality *quality)
{
	buffer_add_text(out, "Quality: ");
	if (!quality->complete)
		buffer_add_text(out, "the recording is cut off or damaged; ");
	if (quality->lost_samples)
		units_add_counted(out, quality->lost_samples, "sample");
	else
		buffer_add_text(out, quality->complete ? "no samples" : "before that, no samples");
	buffer_add_text(out, " lost");
	if (quality->throttles) {
		buffer_add_text(out, "; throttled by the kernel ");
		units_add_counted(out, quality->throttles, "time");
	}
	if (quality->coverage.is_notable)
		add_coverage(out, &quality->coverage);
	if (quality->samples && !quality->unresolved_samples)
		buffer_add_text(out, "; all resolved");
	add_finding(out, quality->unresolved_samples, "sample", "unresolved", quality->samples);
	add_finding(out, quality->truncated_stacks, "stack", "cut short", quality->samples);
	if (quality->has_hardware_trace)
		buffer_add_text(out, "; the hardware trace is not decoded");
	if (quality->mismatched_binaries.count)
		add_mismatches(out, quality);
	buffer_add_char(out, '.');
}

void quality_warn_of_loss(struct warnings *warnings, const struct profile *profile)
{
	if (!profile->quality.lost_samples && !profile->quality.throttles &&
	    !profile->quality.coverage.is_notable)
		return;
	AUTO(buffer_free) struct buffer line = { 0 };
	quality_write_text(&line, &profile->quality);
	warnings_add(warnings, "%s: %s", profile->replay->recording->name, buffer_string(&line));
}

void quality_write_json(struct json *json, const struct quality *quality)
{
	json_begin_object(json, "quality");
	json_bool(json, "complete", quality->complete);
	json_unsigned(json, "lost_samples", quality->lost_samples);
	json_unsigned(json, "throttles", quality->throttles);
	json_maybe_unsigned(json, "unresolved_samples", quality->unresolved_samples,
			    quality->has_resolved);
	json_maybe_unsigned(json, "truncated_stacks", quality->truncated_stacks,
			    quality->has_read_stacks);
	const struct coverage *coverage = &quality->coverage;
	json_maybe_unsigned(json, "cpu_ns", coverage->cpu_ns, coverage->cpu_ns);
	json_maybe_unsigned(json, "unsampled_ns", coverage->unsampled_ns, coverage->cpu_ns);
	json_bool(json, "has_hardware_trace", quality->has_hardware_trace);
	json_begin_array(json, "mismatched_binaries");
	VEC_FOR_EACH(path, &quality->mismatched_binaries)
		json_text(json, NULL, *path);
	json_end_array(json);
	json_end_object(json);
}

/* One fact of the header: a text, or else a number. NULL and 0 are unknown. */
struct fact {
	const char *key, *title, *text;
	uint64_t number;
};

typedef void fact_writer(void *out, const struct fact *fact);

static void write_facts(void *out, fact_writer *write, const struct recording_header *header)
{
	char date[sizeof("2000-01-01 00:00:00 UTC")];
	struct tm parts;
	time_t seconds = header->written_at;
	bool has_date = seconds && gmtime_r(&seconds, &parts) &&
			strftime(date, sizeof(date), "%F %T UTC", &parts);
	const char *form = header->is_pipe_form ? "pipe" : "file";
	const struct fact facts[] = {
		{ "command_line", "Command line", header->command_line },
		{ "written_at", "Written", has_date ? date : NULL },
		{ "recorder_version", "Recorder", header->recorder_version },
		{ "hostname", "Host", header->hostname },
		{ "os_release", "Kernel", header->os_release },
		{ "arch", "Architecture", header->arch },
		{ "cpu_description", "CPU", header->cpu_description },
		{ "cpu_id", "CPU id", header->cpu_id },
		{ "cpus_online", "CPUs online", NULL, header->cpus_online },
		{ "cpus_available", "CPUs available", NULL, header->cpus_available },
		{ "memory_kb", "Memory, kB", NULL, header->memory_kb },
		{ "form", "Form", header->is_directory ? "directory" : form },
		{ "compression", "Compression", header->is_compressed ? "zstd" : "none" },
	};
	for (size_t i = 0; i < COUNT_OF(facts); i++)
		write(out, &facts[i]);
}

static void write_fact_text(void *out, const struct fact *fact)
{
	if (!fact->text && !fact->number)
		return;
	buffer_format(out, "%-*s", HEADER_TITLE_WIDTH, fact->title);
	if (fact->text)
		name_write_text(out, fact->text);
	else
		units_add_count(out, fact->number);
	buffer_add_char(out, '\n');
}

static void write_fact_json(void *json, const struct fact *fact)
{
	if (fact->number)
		json_unsigned(json, fact->key, fact->number);
	else
		json_text(json, fact->key, fact->text);
}

void header_write_text(struct buffer *out, const struct recording *recording)
{
	write_facts(out, write_fact_text, &recording->header);
	VEC_FOR_EACH(event, &recording->events) {
		buffer_format(out, "%-*s", HEADER_TITLE_WIDTH, "Event");
		name_write_text(out, event->name);
		if (event->attr.sample_period && !event_is_dummy(event)) {
			buffer_add_text(out, event->attr.freq ? ", frequency " : ", period ");
			units_add_count(out, event->attr.sample_period);
		}
		buffer_add_char(out, '\n');
	}
}

void header_write_json(struct json *json, const struct recording *recording)
{
	json_begin_object(json, "header");
	write_facts(json, write_fact_json, &recording->header);
	json_begin_array(json, "events");
	VEC_FOR_EACH(event, &recording->events) {
		const struct perf_event_attr *attr = &event->attr;
		json_begin_object(json, NULL);
		json_text(json, "name", event->name);
		json_unsigned(json, "type", attr->type);
		json_hex(json, "config", attr->config);
		json_maybe_unsigned(json, "sample_frequency", attr->sample_freq, attr->freq);
		json_maybe_unsigned(json, "sample_period", attr->sample_period, !attr->freq);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
