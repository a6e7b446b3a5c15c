/* Opens the packed groups of each model that is named, and prints how long each group ran. */
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "analysis/stalls.h"
#include "lib/events.h"

enum {
	MAX_EVENTS = 64,
	SPIN_CLOCKS = CLOCKS_PER_SEC / 5
};

/* Returns how many the kernel refused. */
static int open_all(struct takt_events *events, int *fds)
{
	int refused = 0;
	for (size_t i = 0; i < events->count; i++) {
		struct takt_event *event = &events->items[i];
		event->attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
		fds[i] = (int)syscall(SYS_perf_event_open, &event->attr, 0, -1,
				      event->leader == i ? -1 : fds[event->leader], 0);
		refused += fds[i] < 0;
	}
	return refused;
}

static void count(const char *label, const char *list)
{
	AUTO(takt_events_free) struct takt_events events = { 0 };
	int fds[MAX_EVENTS] = { 0 };
	if (takt_events_parse(&events, list) != 0 || events.count > MAX_EVENTS)
		abort();
	int refused = open_all(&events, fds);
	for (clock_t start = clock(); clock() - start < SPIN_CLOCKS;)
		continue;
	int idle = 0;
	for (size_t i = 0; i < events.count; i++) {
		uint64_t value_and_time[2] = { 0 };
		if (fds[i] < 0)
			continue;
		idle += read(fds[i], value_and_time, sizeof(value_and_time)) <= 0 ||
			!value_and_time[1];
		close(fds[i]);
	}
	printf("%s events=%zu refused=%d idle=%d\n", label, events.count, refused, idle);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO(packing_free) struct packing packing = { takt_model_named(argv[i]) };
		AUTO(buffer_free) struct buffer list = { 0 };
		if (!packing.model || stalls_pack(&packing, false))
			abort();
		packing_write(&packing, NULL, &list);
		count(argv[i], buffer_string(&list));
	}
	count("too-large", "{r8,r8,r8,r8,r8,r8,r8,r8}");
	return 0;
}
