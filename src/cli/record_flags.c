#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "cli/record.h"
#include "events/vendor.h"

struct error *flag_add_events(void *field, const char *value)
{
	struct takt_events *events = field;
	events->find_vendor_event = vendor_find_event;
	int result = takt_events_parse(events, value);
	if (result == -EINVAL || result == -ENOENT)
		return error_usage("%s", events->error);
	return result ? error_new("%s", events->error) : NULL;
}

/* Pages, or bytes with a unit; rounded up to a power of two, as the kernel needs. */
static struct error *set_buffer_size(void *field, const char *value)
{
	static const char units[] = "BKMG";
	const uint64_t most = 1ULL << 32;
	size_t digits = strspn(value, "0123456789");
	const char *unit = strchr(units, toupper((unsigned char)value[digits]));
	if (!digits || !unit || (*unit && value[digits + 1]))
		return error_usage("'%s' is neither a number of pages nor a size such as 8M",
				   value);
	uint64_t scale = *unit ? 1ULL << (10 * (unit - units)) : (uint64_t)getpagesize();
	AUTO_FREE char *number = xstrndup(value, digits);
	uint64_t count = 0;
	TRY(parse_number(number, 1, most / scale, &count));
	uint64_t *bytes = field;
	for (*bytes = getpagesize(); *bytes < count * scale;)
		*bytes *= 2;
	return NULL;
}

static struct error *set_compression(void *field, const char *value)
{
	uint64_t level = 1;
	if (value)
		TRY(parse_number(value, 0, 22, &level));
	*(int *)field = (int)level;
	return NULL;
}

#define TARGET(field) offsetof(struct target_options, field)

const struct flag target_flags[] = {
	{ 'p', "pid", "PIDS", flag_add_ids, TARGET(pids), "Running processes" },
	{ 't', "tid", "TIDS", flag_add_ids, TARGET(tids), "Running threads" },
	{ 'a', "all-cpus", NULL, flag_set_true, TARGET(all_cpus), "Everything, on all CPUs" },
	{ 'C', "cpu", "CPUS", flag_add_ids, TARGET(cpus),
	  "Everything on these CPUs, such as 0,2-3" },
	{ 'i', "no-inherit", NULL, flag_set_true, TARGET(no_inherit),
	  "Leave out new threads and children" },
	{ 0 },
};

#define RECORD(field) offsetof(struct record_options, field)

const struct flag record_output_flags[] = {
	{ 'o', "output", "FILE", flag_set_text, RECORD(recorder.output),
	  "Where to write, or - for standard output. Default: perf.data" },
	{ 'z', "compression-level", "LEVEL", set_compression, RECORD(recorder.compression),
	  "Compress with zstd, at a level from 1 to 22. Default: 1", FLAG_MAYBE_ATTACHED },
	{ 'm', "mmap-pages", "SIZE", set_buffer_size, RECORD(recorder.sampling.buffer_bytes),
	  "The buffer for each CPU, in pages or as a size such as 8M" },
	{ 'q', "quiet", NULL, flag_set_true, RECORD(quiet), "Print nothing but errors" },
	{ 'T', "timestamp", NULL, flag_ignore },
	{ 0, "no-bpf-event", NULL, flag_ignore },
	{ 0, "buildid-mmap", NULL, flag_ignore },
	{ 0 },
};
