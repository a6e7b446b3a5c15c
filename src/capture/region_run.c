#include "capture/region_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/launch.h"
#include "capture/monotonic.h"
#include "lib/counters.h"
#include "lib/switch_watch.h"

enum {
	CALIBRATION_NS = 2000000,
	BUSY_PAUSE_MS = 1,
	IDLE_PAUSE_MS = 10,
	/* Out of the way of the low numbers, which scripts and servers give a meaning. */
	HIGH_DESCRIPTOR = 100
};

/*
 * Opens the events here first, so that a refusal comes before the program runs. They stay open, or
 * the kernel would patch its code each time that a thread opens or closes the only one.
 */
static struct error *try_events(const struct region_options *options, struct warnings *warnings,
				struct takt_counters **set)
{
	const struct takt_events *events = &options->events;
	if (!events->count)
		return NULL;
	if (events->count > REGION_MAX_EVENTS)
		return error_usage("regions can count %d events at most", REGION_MAX_EVENTS);
	if (takt_counters_open_encoded(set, events->items, events->count, NULL) != 0)
		return error_new("%s", takt_last_error());
	int way = takt_counters_way(*set);
	if (options->no_cpu_time && way > TAKT_COUNTERS_REGISTER)
		warnings_add(warnings,
			     "these events take a system call at each begin and end, "
			     "despite --no-cpu-time\n%s",
			     takt_counters_way_text(way));
	return NULL;
}

static void close_counters(struct takt_counters **set)
{
	takt_counters_close(*set);
}

static struct region_settings settle(const struct region_options *options)
{
	uint64_t scale = takt_ticks_are_trusted() ? takt_ticks_calibrate(CALIBRATION_NS) : 0;
	return (struct region_settings){
		.tick_scale = scale,
		.origin = scale ? arch_ticks() : monotonic_ns(),
		.chunk_count = (uint32_t)((options->megabytes << 20) / REGION_CHUNK_SIZE),
		.page_count = options->wants_trace ? REGION_TRACE_PAGES : 0,
		.event_count = (uint32_t)options->events.count,
		.wants_cpu_time = !options->no_cpu_time,
	};
}

/* Leaves `fd` open across exec, and names it in the environment. */
static struct error *share_memory(struct region_reader *reader, const struct takt_events *events,
				  int *fd)
{
	size_t size = region_memory_size(&reader->settings);
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
		return error_new("the shared memory is larger than the limit on file sizes\n"
				 "Raise 'ulimit -f', or ask for less with --memory.");
	AUTO_CLOSE int memory = memfd_create("takt-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct stat status;
	/* Sealed, or the program could shrink it and end takt with SIGBUS. */
	if (memory < 0 || ftruncate(memory, (off_t)size) != 0 ||
	    fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 ||
	    fstat(memory, &status) != 0 ||
	    ((*fd = fcntl(memory, F_DUPFD, HIGH_DESCRIPTOR)) < 0 &&
	     (*fd = fcntl(memory, F_DUPFD, STDERR_FILENO + 1)) < 0))
		return error_errno("cannot create the shared memory");
	struct region_header *header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (header == MAP_FAILED)
		return error_hint(error_errno("cannot map the shared memory"),
				  "Ask for less with --memory.");
	header->greeting =
		(struct region_greeting){ REGION_MAGIC, REGION_VERSION, sizeof(*header) };
	header->settings = reader->settings;
	for (size_t i = 0; i < events->count; i++)
		header->events[i] = events->items[i];
	reader->header = header;
	AUTO_FREE char *address = xasprintf("%d:%d:%ju", getpid(), *fd, (uintmax_t)status.st_ino);
	return setenv(REGION_VARIABLE, address, true) ? error_errno("cannot set a variable") : NULL;
}

static struct error *follow(struct region_reader *reader, char **program,
			    struct region_outcome *outcome)
{
	struct launch launch;
	struct error *error = launch_prepare(&launch, program, false);
	uint64_t start = monotonic_ns();
	if (!error)
		error = launch_start(&launch);
	while (!error && !launch_check(&launch)) {
		int pause = region_reader_pass(reader, false) ? BUSY_PAUSE_MS : IDLE_PAUSE_MS;
		poll(&(struct pollfd){ launch.signals, POLLIN, 0 }, 1, pause);
	}
	launch_close(&launch);
	outcome->elapsed_ns = monotonic_ns() - start;
	outcome->exit_status = launch.exit_status;
	region_reader_pass(reader, true);
	outcome->losses = reader->losses;
	return error;
}

struct error *region_run(const struct region_options *options, char **program,
			 struct region_visitor visitor, struct warnings *warnings,
			 struct region_outcome *outcome)
{
	AUTO(close_counters) struct takt_counters *set = NULL;
	TRY(try_events(options, warnings, &set));
	struct region_reader reader = { .settings = settle(options), .visitor = visitor };
	outcome->makes_system_calls = !options->no_cpu_time || !reader.settings.tick_scale ||
				      (set && takt_counters_way(set) > TAKT_COUNTERS_REGISTER);
	if (options->no_cpu_time && !reader.settings.tick_scale)
		warnings_add(warnings, "there is no stable cycle counter, so wall time comes from "
				       "clock_gettime(), which may be a system call here");
	AUTO_CLOSE int fd = -1;
	struct error *error = share_memory(&reader, &options->events, &fd);
	/* The first event on an idle system takes milliseconds to open. Let that be ours. */
	const uint32_t *watch = NULL;
	if (!options->no_cpu_time && !takt_watch_is_risky())
		takt_watch_open(&watch);
	if (!error)
		error = follow(&reader, program, outcome);
	if (watch)
		takt_watch_close(watch);
	if (reader.header)
		munmap(reader.header, region_memory_size(&reader.settings));
	return error;
}
