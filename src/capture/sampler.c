#include "capture/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/refusal.h"
#include "capture/tasks.h"

enum {
	TRACEPOINT_BUFFER_BYTES = 4 << 20,
	MOST_STACK_BUFFER_BYTES = 32 << 20,
	STACK_BUFFER_MS = 64,
	MOST_DEFAULT_BYTES = 256 << 20, /* over all CPUs, for more than the small default */
	/* A task is missed only if each of this many generations before it raced with a pass. */
	MOST_ATTACH_PASSES = 8,
};

struct attachment {
	struct sampler *sampler;
	const struct target *target;
	struct opener opener;
	bool has_default_event;
	bool *was_opened;      /* for each event */
	struct takt_pmu *pmus; /* for each event that names one */
	int *fds;	       /* for each event, at the place being opened */
};

/* An event that takes no samples, but carries the same other records as `event`. */
static struct takt_event twin_of(const struct takt_event *event)
{
	struct takt_event twin = { .attr = event->attr, .name = "dummy" };
	twin.attr.type = PERF_TYPE_SOFTWARE;
	twin.attr.config = PERF_COUNT_SW_DUMMY;
	twin.attr.precise_ip = twin.attr.freq = twin.attr.exclude_user = 0;
	twin.attr.exclude_kernel = 1;
	return twin;
}

/* An event of one kind of core, or of a whole chip, exists on some CPUs only. */
static bool exists_on(const struct attachment *attachment, size_t index, int cpu)
{
	const struct takt_event *events = attachment->sampler->events.items;
	size_t leader = events[index].leader;
	return (!events[index].pmu[0] || takt_pmu_has_cpu(&attachment->pmus[index], cpu)) &&
	       (!events[leader].pmu[0] || takt_pmu_has_cpu(&attachment->pmus[leader], cpu));
}

static struct error *find_pmus(struct attachment *attachment)
{
	const struct takt_events *events = &attachment->sampler->events;
	for (size_t i = 0; i < events->count; i++) {
		const struct takt_event *event = &events->items[i];
		if (!event->pmu[0])
			continue;
		if (event->has_cpumask && attachment->target->kind != TARGET_CPUS)
			return explain_open_failure(event, 0, EINVAL);
		bool exists = false;
		if (takt_pmu_load(NULL, event->pmu, &attachment->pmus[i]))
			VEC_FOR_EACH(cpu, &attachment->target->cpus)
				exists |= exists_on(attachment, i, (int)*cpu);
		if (!exists)
			return error_new("%s, with its group, counts on none of the chosen CPUs\n"
					 "Choose CPUs that the PMU %s covers.",
					 event->name, event->pmu);
	}
	return NULL;
}

/* The member at `index` and those after it become events of their own. */
static void leave_group(struct takt_events *events, size_t index)
{
	size_t leader = events->items[index].leader;
	for (size_t i = index; i < events->count && events->items[i].leader == leader; i++) {
		events->items[i].leader = i;
		events->items[i].attr.disabled = 1;
		events->items[i].attr.enable_on_exec = events->items[leader].attr.enable_on_exec;
	}
}

static int open_event(struct attachment *attachment, size_t index, struct event_place place)
{
	struct takt_event *event = &attachment->sampler->events.items[index];
	if (!exists_on(attachment, index, place.cpu)) {
		struct takt_event twin = twin_of(event);
		return opener_open(&attachment->opener, &twin, place, false);
	}
	bool first = !attachment->was_opened[index];
	struct takt_event wanted = *event;
	int fd = opener_open(&attachment->opener, event, place, first);
	if (fd == -EINVAL && first && event->is_weak && place.group_fd >= 0) {
		warnings_add(attachment->opener.warnings,
			     "%s does not fit its group, and is measured apart", event->name);
		*event = wanted;
		leave_group(&attachment->sampler->events, index);
		place.group_fd = -1;
		fd = opener_open(&attachment->opener, event, place, first);
	}
	if (fd < 0 && fd != -ESRCH && first && attachment->has_default_event) {
		*event = wanted;
		event->attr.type = PERF_TYPE_SOFTWARE;
		event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
		strcpy(event->name, "cpu-clock");
		fd = opener_open(&attachment->opener, event, place, first);
	}
	if (fd == -ESRCH)
		*event = wanted;
	attachment->was_opened[index] |= fd >= 0;
	return fd;
}

static struct error *add_descriptor(struct sampler *sampler, struct descriptor descriptor)
{
	VEC_PUSH(&sampler->descriptors, descriptor);
	if (ioctl(descriptor.fd, PERF_EVENT_IOC_ID, &VEC_LAST(&sampler->descriptors)->id) != 0)
		return error_errno("cannot identify %s",
				   sampler->events.items[descriptor.event].name);
	return NULL;
}

/* A task that ends meanwhile is no error. */
static struct error *open_task(struct attachment *attachment, pid_t tid)
{
	struct sampler *sampler = attachment->sampler;
	for (uint32_t ring = 0; ring < sampler->sampled_ring_count; ring++) {
		for (uint32_t i = 0; i < sampler->events.count; i++) {
			const struct takt_event *event = &sampler->events.items[i];
			struct event_place place = { tid, (int)attachment->target->cpus.items[ring],
						     event->leader == i
							     ? -1
							     : attachment->fds[event->leader] };
			int fd = attachment->fds[i] = open_event(attachment, i, place);
			if (fd == -ESRCH)
				return NULL;
			if (fd < 0)
				return explain_open_failure(event, tid, -fd);
			TRY(add_descriptor(sampler, (struct descriptor){ fd, i, ring,
									 !exists_on(attachment, i,
										    place.cpu) }));
		}
	}
	return NULL;
}

static struct error *open_tasks(struct attachment *attachment, struct target *target)
{
	struct sampler *sampler = attachment->sampler;
	size_t done = 0;
	for (int pass = 0; pass < MOST_ATTACH_PASSES && (!pass || target_refresh(target)); pass++) {
		sampler->may_repeat = pass > 0;
		for (; done < target->tasks.count; done++)
			TRY(open_task(attachment, target->tasks.items[done].tid));
	}
	/* Tasks are opened in order, so if the last place is there, then all are. */
	VEC_FOR_EACH(descriptor, &sampler->descriptors)
		if (descriptor->ring == sampler->sampled_ring_count - 1 &&
		    descriptor->event == sampler->events.count - 1)
			return NULL;
	return error_new("the target ended before takt could attach to it");
}

/*
 * The kernel reports an exec or a mapping only on the CPU where it happens, and the task may then
 * move to a sampled one. So the other CPUs get a twin of the first event that takes no samples.
 */
static struct error *watch_other_cpus(struct attachment *attachment)
{
	struct sampler *sampler = attachment->sampler;
	struct takt_event twin = twin_of(&sampler->events.items[0]);
	uint32_t ring = sampler->sampled_ring_count;
	VEC_FOR_EACH(cpu, &attachment->target->other_cpus) {
		int fd = opener_open(&attachment->opener, &twin,
				     (struct event_place){ -1, (int)*cpu, -1 }, false);
		if (fd < 0)
			return explain_open_failure(&twin, -1, -fd);
		TRY(add_descriptor(sampler, (struct descriptor){ fd, 0, ring++, true }));
	}
	return NULL;
}

/* It leaves half of the descriptors for the files that are kept. */
static struct error *watch_thread(struct attachment *attachment, struct takt_event *twin, pid_t tid)
{
	struct sampler *sampler = attachment->sampler;
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	for (uint32_t ring = 0; ring < sampler->sampled_ring_count; ring++) {
		struct event_place place = { tid, (int)attachment->target->cpus.items[ring], -1 };
		int fd = sampler->descriptors.count < limit.rlim_cur / 2
				 ? opener_open(&attachment->opener, twin, place, false)
				 : -EMFILE;
		if (fd < 0)
			return fd == -ESRCH ? NULL : explain_open_failure(twin, tid, -fd);
		TRY(add_descriptor(sampler, (struct descriptor){ fd, 0, ring, true }));
	}
	return NULL;
}

static struct error *watch_process(struct attachment *attachment, struct takt_event *twin,
				   pid_t pid, struct map *watched)
{
	struct error *error = NULL;
	id_list threads = { 0 };
	size_t before = SIZE_MAX;
	for (int pass = 0; pass < MOST_ATTACH_PASSES && watched->count != before; pass++) {
		before = watched->count;
		threads.count = 0;
		list_threads(pid, &threads);
		VEC_FOR_EACH(tid, &threads) {
			if (error || map_get(watched, *tid) != MAP_ABSENT)
				continue;
			map_put(watched, *tid, 0);
			error = watch_thread(attachment, twin, (pid_t)*tid);
		}
	}
	VEC_FREE(&threads);
	return error;
}

/*
 * The kernel reports a mapping only to the events of the thread that made it. So where threads are
 * left out, each one in the process gets a twin of the first event, which new threads inherit.
 */
static void watch_siblings(struct attachment *attachment)
{
	struct takt_event twin = twin_of(&attachment->sampler->events.items[0]);
	if (attachment->target->kind == TARGET_CPUS || twin.attr.inherit || !twin.attr.mmap)
		return;
	strcpy(twin.name, "an event for each of them");
	twin.attr.inherit = twin.attr.inherit_thread = 1;
	twin.attr.disabled = twin.attr.enable_on_exec = twin.attr.comm = twin.attr.comm_exec = 0;
	AUTO(map_free) struct map watched = { 0 };
	struct error *error = NULL;
	VEC_FOR_EACH(task, &attachment->target->tasks)
		if (!error && map_get(&watched, task->tid) == MAP_ABSENT)
			error = watch_process(attachment, &twin, task->pid, &watched);
	if (error)
		warnings_add(attachment->opener.warnings,
			     "code that other threads load may have no names: %s", error->message);
	error_free(error);
}

/* The ring's first descriptor on the target at or after `from`, or else `target_descriptors`. */
static size_t next_of_ring(const struct sampler *sampler, size_t ring, size_t from)
{
	while (from < sampler->target_descriptors && sampler->descriptors.items[from].ring != ring)
		from++;
	return from;
}

/* Returns 0 or an errno. */
static int map_rings(struct sampler *sampler, size_t bytes)
{
	for (size_t ring = 0; ring < sampler->ring_count; ring++)
		ring_unmap(&sampler->rings[ring]);
	for (size_t ring = 0; ring < sampler->ring_count; ring++) {
		size_t size = ring < sampler->sampled_ring_count ? bytes
								 : MIN(bytes, DEFAULT_BUFFER_BYTES);
		if (!ring_map(&sampler->rings[ring], sampler->polls[ring].fd, size))
			return errno;
	}
	return 0;
}

static size_t default_buffer_bytes(const struct sampler *sampler)
{
	size_t bytes = DEFAULT_BUFFER_BYTES;
	for (size_t i = 0; i < sampler->events.count; i++)
		if (sampler->events.items[i].attr.type == PERF_TYPE_TRACEPOINT ||
		    sampler->events.items[i].attr.context_switch)
			bytes = TRACEPOINT_BUFFER_BYTES;
	uint64_t for_stacks = sampling_stack_rate(&sampler->events) / 1000 * STACK_BUFFER_MS;
	while (bytes < MIN(for_stacks, MOST_STACK_BUFFER_BYTES))
		bytes *= 2;
	while (bytes > DEFAULT_BUFFER_BYTES &&
	       bytes * sampler->sampled_ring_count > MOST_DEFAULT_BYTES)
		bytes /= 2;
	return bytes;
}

static struct error *connect_rings(struct sampler *sampler, size_t wanted_bytes)
{
	for (size_t ring = 0; ring < sampler->ring_count; ring++) {
		sampler->polled[ring] = next_of_ring(sampler, ring, 0);
		int fd = sampler->descriptors.items[sampler->polled[ring]].fd;
		sampler->polls[ring] = (struct pollfd){ fd, POLLIN, 0 };
	}
	size_t bytes = wanted_bytes ? wanted_bytes : default_buffer_bytes(sampler);
	for (int code; (code = map_rings(sampler, bytes)); bytes /= 2)
		if (wanted_bytes || bytes <= 2 * (size_t)getpagesize())
			return explain_map_failure(bytes, code);
	VEC_FOR_EACH(descriptor, &sampler->descriptors) {
		int owner = sampler->polls[descriptor->ring].fd;
		if (descriptor->fd != owner &&
		    ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
			return error_errno("cannot share a buffer between events");
	}
	return NULL;
}

static void copy_events(const struct takt_events *events, struct takt_events *out)
{
	static const struct takt_event cycles = {
		.attr = { .type = PERF_TYPE_HARDWARE,
			  .size = sizeof(struct perf_event_attr),
			  .config = PERF_COUNT_HW_CPU_CYCLES },
		.name = "cycles",
		.most_precise = true,
	};
	out->count = MAX(events->count, 1);
	out->items = xcalloc(out->count, sizeof(*out->items));
	memcpy(out->items, events->count ? events->items : &cycles, out->count * sizeof(cycles));
}

static struct error *open_once(struct sampler *sampler, const struct takt_events *events,
			       const struct sampling_options *options, struct target *target,
			       struct warnings *warnings)
{
	TRY(sampling_check(events));
	copy_events(events, &sampler->events);
	sampling_configure(&sampler->events, options, target, warnings);
	sampler->sampled_ring_count = target->cpus.count;
	sampler->ring_count = target->cpus.count + target->other_cpus.count;
	sampler->rings = xcalloc(sampler->ring_count, sizeof(*sampler->rings));
	sampler->polls = xcalloc(sampler->ring_count + 1, sizeof(*sampler->polls));
	sampler->polled = xcalloc(sampler->ring_count, sizeof(*sampler->polled));

	AUTO_FREE bool *was_opened = xcalloc(sampler->events.count, sizeof(bool));
	AUTO_FREE int *fds = xcalloc(sampler->events.count, sizeof(int));
	AUTO_FREE struct takt_pmu *pmus = xcalloc(sampler->events.count, sizeof(*pmus));
	struct attachment attachment = { sampler,
					 target,
					 .has_default_event = !events->count,
					 .was_opened = was_opened,
					 .pmus = pmus,
					 .fds = fds };
	TRY(find_pmus(&attachment));
	opener_init(&attachment.opener, NULL, warnings);
	TRY(open_tasks(&attachment, target));
	TRY(watch_other_cpus(&attachment));
	sampler->target_descriptors = sampler->descriptors.count;
	watch_siblings(&attachment);
	return connect_rings(sampler, options->buffer_bytes);
}

struct error *sampler_open(struct sampler *sampler, const struct takt_events *events,
			   const struct sampling_options *options, struct target *target,
			   struct warnings *warnings)
{
	TRY(open_once(sampler, events, options, target, warnings));
	size_t bytes = sampler->rings[0].size;
	if (options->buffer_bytes || !sampling_stack_rate(&sampler->events) ||
	    bytes / FEWEST_COPIES_IN_BUFFER >= MOST_STACK_BYTES)
		return NULL;
	/* Locked memory is so short that the stack copies have to shrink with the buffers. */
	struct sampling_options smaller = *options;
	smaller.buffer_bytes = bytes;
	sampler_close(sampler);
	return open_once(sampler, events, &smaller, target, warnings);
}

static void tell_leaders(const struct sampler *sampler, unsigned long request)
{
	VEC_FOR_EACH(descriptor, &sampler->descriptors)
		if (sampler->events.items[descriptor->event].leader == descriptor->event)
			ioctl(descriptor->fd, request, 0);
}

void sampler_enable(const struct sampler *sampler)
{
	if (sampler->events.items[0].attr.enable_on_exec)
		return;
	tell_leaders(sampler, PERF_EVENT_IOC_ENABLE);
	/* A fork that was under way may have copied an event just before it was enabled. */
	if (sampler->events.items[0].attr.inherit)
		tell_leaders(sampler, PERF_EVENT_IOC_ENABLE);
}

void sampler_disable(const struct sampler *sampler)
{
	tell_leaders(sampler, PERF_EVENT_IOC_DISABLE);
}

/* A descriptor hangs up when its task and all heirs have ended. Another can stand for the ring. */
static void replace_hung_up(struct sampler *sampler, size_t ring)
{
	struct pollfd *entry = &sampler->polls[ring];
	while (entry->revents & (POLLHUP | POLLERR)) {
		size_t next = next_of_ring(sampler, ring, sampler->polled[ring] + 1);
		sampler->polled[ring] = next;
		entry->fd = next < sampler->target_descriptors ? sampler->descriptors.items[next].fd
							       : -1;
		entry->revents = 0;
		poll(entry, 1, 0);
	}
}

struct sampler_news sampler_wait(struct sampler *sampler, int other_fd, int timeout_ms)
{
	struct pollfd *other = &sampler->polls[sampler->ring_count];
	*other = (struct pollfd){ other_fd, POLLIN, 0 };
	poll(sampler->polls, sampler->ring_count + 1, timeout_ms);
	struct sampler_news news = { other->revents != 0, true };
	for (size_t ring = 0; ring < sampler->ring_count; ring++) {
		replace_hung_up(sampler, ring);
		news.all_tasks_ended &= sampler->polls[ring].fd < 0;
	}
	return news;
}

struct descriptor_totals descriptor_read(const struct descriptor *descriptor)
{
	struct descriptor_totals totals = { 0 };
	if (read(descriptor->fd, &totals, sizeof(totals)) <= 0)
		return (struct descriptor_totals){ 0 };
	return totals;
}

void sampler_close(struct sampler *sampler)
{
	for (size_t ring = 0; ring < sampler->ring_count; ring++)
		ring_unmap(&sampler->rings[ring]);
	VEC_FOR_EACH(descriptor, &sampler->descriptors)
		close(descriptor->fd);
	VEC_FREE(&sampler->descriptors);
	takt_events_free(&sampler->events);
	free(sampler->rings);
	free(sampler->polls);
	free(sampler->polled);
	*sampler = (struct sampler){ 0 };
}
