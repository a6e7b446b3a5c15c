#include "lib/counters_reader.h"

#include <alloca.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/counters_error.h"
#include "lib/refusal.h"

/* What read() gives for a group. */
struct group_record {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	struct {
		uint64_t value;
		uint64_t id;
	} members[];
};

/* Where a read goes: one of the two is NULL. */
struct totals {
	uint64_t *values;
	struct takt_reading *readings;
};

static void clear(struct totals totals, size_t count)
{
	if (totals.values)
		memset(totals.values, 0, count * sizeof(*totals.values));
	else if (totals.readings)
		memset(totals.readings, 0, count * sizeof(*totals.readings));
}

/* The kinds of core take turns, so their running times add up, and their enabled times do not. */
static void add(struct totals totals, size_t event, struct takt_reading part)
{
	if (totals.values)
		totals.values[event] += part.value;
	if (!totals.readings)
		return;
	struct takt_reading *total = &totals.readings[event];
	total->value += part.value;
	total->running_ns += part.running_ns;
	if (total->enabled_ns < part.enabled_ns)
		total->enabled_ns = part.enabled_ns;
	if (total->enabled_ns < total->running_ns)
		total->enabled_ns = total->running_ns;
}

static int read_group(const struct counters_reader *reader, size_t leader, size_t count,
		      struct totals totals)
{
	const struct counters_member *members = &reader->plan->members[leader];
	/* On the stack for a signal handler's sake. The kernel keeps a group under 16 KB. */
	struct group_record *record = NULL;
	size_t size = sizeof(*record) + count * sizeof(*record->members);
	record = alloca(size);
	/* Not read(), where the thread could be cancelled. */
	long got = syscall(SYS_read, reader->sources[leader].fd, record, size);
	if (got == 0)
		return takt_fail(
			EBUSY,
			"%s has lost the hardware to other events, so totals would be too low\n"
			"Close other sets and profilers, name fewer events, or use "
			"TAKT_COUNTERS_MULTIPLEX. The NMI watchdog takes a counter too: "
			"sudo sysctl kernel.nmi_watchdog=0",
			reader->plan->events[members->event].name);
	if (got != (long)size || record->members[0].id != reader->sources[leader].id)
		return takt_fail(EBADF, "the program has closed the counters' descriptors\n"
					"Close the set, and open it again.");
	size_t previous = SIZE_MAX;
	for (size_t i = 0; i < count; i++) {
		if (members[i].is_hidden)
			continue;
		/* What one wildcard matched runs side by side, so its time counts once. */
		uint64_t running_ns = members[i].event == previous ? 0 : record->running_ns;
		previous = members[i].event;
		add(totals, previous,
		    (struct takt_reading){ record->members[i].value, record->enabled_ns,
					   running_ns });
	}
	return 0;
}

static int read_groups(const struct counters_reader *reader, struct totals totals)
{
	const struct counters_plan *plan = reader->plan;
	clear(totals, plan->event_count);
	int result = 0;
	for (size_t end = plan->member_count; end && !result; end = plan->members[end - 1].leader) {
		size_t leader = plan->members[end - 1].leader;
		result = read_group(reader, leader, end - leader, totals);
	}
	return result;
}

/* Locks only grow, so their sum stands only if each does. */
static uint64_t sum_locks(const struct counters_reader *reader)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < reader->source_count; i++)
		sum += reader->sources[i].page->lock;
	return sum;
}

/*
 * The page of a group that has lost the hardware looks like that of one whose kind of core is not
 * in use. But it can have been lost only while the thread was away from the kind that is.
 */
static bool has_been_away(const struct counters_reader *reader, bool forget)
{
	bool away = false;
	for (size_t i = 0; i < reader->source_count; i++) {
		struct counters_source *source = &reader->sources[i];
		uint64_t idle_ns = source->page->time_enabled - source->page->time_running;
		if (!source->page->index || source->idle_ns == idle_ns)
			continue;
		away = true;
		if (forget)
			source->idle_ns = idle_ns;
	}
	return away;
}

/* Notes each event's register and offset in the cache. Returns how many are in a register. */
static size_t fill_slots(const struct counters_reader *reader)
{
	const struct counters_plan *plan = reader->plan;
	struct takt_reading *bases = reader->readings;
	clear((struct totals){ .readings = bases }, plan->event_count);
	for (size_t i = 0; i < reader->source_count; i++) {
		bases[plan->members[i].event].value += reader->sources[i].page->offset;
		bases[plan->members[i].event].running_ns += reader->sources[i].page->time_running;
	}
	size_t live = 0;
	for (size_t i = 0; i < reader->source_count; i++) {
		const volatile struct perf_event_mmap_page *page = reader->sources[i].page;
		size_t event = plan->members[i].event;
		struct counters_slot slot = { &page->lock, page->lock };
		uint32_t index = page->index;
		if (!index)
			continue;
		/* The thread can migrate just before it reads, and a missing register traps. */
		if (!page->cap_user_rdpmc || (slot.seen & 1) ||
		    (plan->is_hybrid && !arch_counter_on_every_core(index - 1)) ||
		    !arch_counter_select(&slot.counter, index - 1, page->pmc_width))
			return 0;
		if (event + 1 < plan->event_count)
			slot.seen |= SLOT_HAS_NEXT;
		slot.offset = bases[event].value;
		reader->cache->slots[event] = slot;
		bases[event].enabled_ns = i + 1; /* marks the member that is live */
		live++;
	}
	return live;
}

/* False if the kernel must be asked. The caller checks the locks. */
static bool read_slots(const struct counters_reader *reader, struct totals totals)
{
	clear(totals, reader->plan->event_count);
	for (size_t event = 0; event < reader->plan->event_count; event++) {
		struct takt_reading reading = reader->readings[event];
		size_t live = reading.enabled_ns;
		uint64_t seen;
		if (live && !slot_read(&reader->cache->slots[event], &reading.value, true, &seen))
			return true;
		if (totals.readings) {
			const volatile struct perf_event_mmap_page *page =
				live ? reader->sources[live - 1].page : NULL;
			if (!page || !page->cap_user_time)
				return false;
			uint64_t age = page_age_ns(page, arch_ticks());
			reading.enabled_ns = page->time_enabled + age;
			reading.running_ns += age;
		}
		add(totals, event, reading);
	}
	return true;
}

/* Returns 0, -errno, or 1 if the kernel must be asked. */
static int read_pages(struct counters_reader *reader, const void *set, struct totals totals)
{
	const struct counters_plan *plan = reader->plan;
	for (int attempt = 0; attempt < 4; attempt++) {
		uint64_t locks = sum_locks(reader);
		if (plan->is_hybrid && !plan->is_multiplexed && has_been_away(reader, false)) {
			has_been_away(reader, true);
			int result = read_groups(reader, (struct totals){ 0 });
			if (result) {
				/* Later reads ask the kernel, and so fail too. */
				reader->way = TAKT_COUNTERS_OTHER_CORE;
				return result;
			}
		}
		size_t live = fill_slots(reader);
		bool is_whole = live == plan->event_count;
		/* On arm64, a core that counts nothing for us may trap any register. */
		if (!live || (plan->is_hybrid && !is_whole && *ARCH_COUNTERS_SYSCTL))
			return 1;
		if (!read_slots(reader, totals))
			return 1;
		if (sum_locks(reader) != locks)
			continue;
		if (is_whole && !plan->is_multiplexed) {
			COMPILER_BARRIER();
			reader->cache->set = set;
		}
		return 0;
	}
	return 1;
}

int takt_reader_read(struct counters_reader *reader, const void *set, uint64_t *values,
		     struct takt_reading *readings)
{
	struct totals totals;
	totals.values = values;
	totals.readings = readings;
	if (reader->way != TAKT_COUNTERS_REGISTER || reader->is_busy)
		return read_groups(reader, totals);
	reader->is_busy = true;
	reader->cache->set = NULL;
	COMPILER_BARRIER();
	int result = read_pages(reader, set, totals);
	COMPILER_BARRIER();
	reader->is_busy = false;
	reader->used_pages = result == 0;
	return result > 0 ? read_groups(reader, totals) : result;
}

static void unmap_pages(struct counters_reader *reader)
{
	for (size_t i = 0; i < reader->source_count; i++) {
		if (reader->sources[i].page)
			munmap((void *)reader->sources[i].page, getpagesize());
		reader->sources[i].page = NULL;
	}
}

static enum takt_counters_way map_pages(struct counters_reader *reader)
{
	if (*ARCH_COUNTERS_SYSCTL && !takt_kernel_setting(ARCH_COUNTERS_SYSCTL, 1))
		return TAKT_COUNTERS_ACCESS_OFF;
	for (size_t i = 0; i < reader->source_count; i++) {
		struct counters_source *source = &reader->sources[i];
		void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, source->fd, 0);
		if (page == MAP_FAILED)
			return TAKT_COUNTERS_LOCKED_MEMORY;
		source->page = page;
		if (!source->page->cap_user_rdpmc)
			return TAKT_COUNTERS_ACCESS_OFF;
		if (reader->plan->is_multiplexed && !source->page->cap_user_time)
			return TAKT_COUNTERS_NO_TIME;
	}
	return TAKT_COUNTERS_REGISTER;
}

static int control(int fd, unsigned long request, void *argument)
{
	if (syscall(SYS_ioctl, fd, request, argument) == 0)
		return 0;
	int code = errno;
	return takt_fail(code, "cannot start the counters: ioctl: %s", strerror(code));
}

static int open_members(struct counters_reader *reader)
{
	const struct counters_plan *plan = reader->plan;
	for (size_t i = 0; i < plan->member_count; i++) {
		size_t leader = plan->members[i].leader;
		int fd = takt_plan_open(plan, i, leader == i ? -1 : reader->sources[leader].fd);
		if (fd < 0)
			return fd;
		int result = control(fd, PERF_EVENT_IOC_ID, &reader->sources[i].id);
		if (result) {
			close(fd);
			return result;
		}
		reader->sources[reader->source_count++].fd = fd;
	}
	return 0;
}

static int start(struct counters_reader *reader)
{
	if (reader->way == TAKT_COUNTERS_REGISTER)
		reader->way = map_pages(reader);
	if (reader->way != TAKT_COUNTERS_REGISTER)
		unmap_pages(reader);
	int result = 0;
	for (size_t i = 0; i < reader->source_count && !result; i++)
		if (reader->plan->members[i].leader == i)
			result = control(reader->sources[i].fd, PERF_EVENT_IOC_ENABLE, NULL);
	return result ? result : read_groups(reader, (struct totals){ 0 });
}

int takt_reader_open(struct counters_reader *reader, const struct counters_plan *plan)
{
	*reader = (struct counters_reader){
		.plan = plan,
		.sources = calloc(plan->member_count, sizeof(*reader->sources)),
		.readings = calloc(plan->event_count, sizeof(*reader->readings)),
		.cache = reader->cache,
		.way = plan->way,
	};
	if (!reader->sources || !reader->readings) {
		free(reader->sources);
		free(reader->readings);
		return takt_fail_for_memory();
	}
	int result = open_members(reader);
	if (!result)
		result = start(reader);
	if (result)
		takt_reader_close(reader);
	return result;
}

static void close_descriptors(struct counters_reader *reader, bool stop)
{
	for (size_t i = 0; i < reader->source_count; i++) {
		const struct counters_source *source = &reader->sources[i];
		uint64_t id = 0;
		/* The program may have closed it, and used the number again. */
		if (syscall(SYS_ioctl, source->fd, PERF_EVENT_IOC_ID, &id) || id != source->id)
			continue;
		/* A child's copy of the descriptor would keep the event on the hardware. */
		if (stop)
			syscall(SYS_ioctl, source->fd, PERF_EVENT_IOC_DISABLE, 0);
		syscall(SYS_close, source->fd);
	}
	reader->source_count = 0;
}

void takt_reader_disown(struct counters_reader *reader)
{
	close_descriptors(reader, false);
}

void takt_reader_close(struct counters_reader *reader)
{
	unmap_pages(reader);
	close_descriptors(reader, true);
	free(reader->sources);
	free(reader->readings);
	*reader = (struct counters_reader){ .cache = reader->cache };
}
