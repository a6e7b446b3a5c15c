#include "lib/ticks.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PAIR_TRIES = 8,
	MAX_WAIT_READS = 1 << 20
};

struct pair {
	uint64_t ticks, ns;
};

static bool lists_word(const char *list, const char *word)
{
	for (size_t length; *list; list += length + (list[length] != '\0')) {
		length = strcspn(list, " \n");
		if (length == strlen(word) && strncmp(list, word, length) == 0)
			return true;
	}
	return false;
}

bool takt_ticks_are_trusted(void)
{
	if (!arch_ticks_readable())
		return false;
	/* The kernel takes a counter off this list when it sees it drift. Guests often hide the
	 * CPU's own promise. Raw system calls, because libc's are points of cancellation. */
	long fd = syscall(SYS_openat, AT_FDCWD,
			  "/sys/devices/system/clocksource/clocksource0/available_clocksource",
			  O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return arch_ticks_invariant();
	char list[256] = "";
	syscall(SYS_read, fd, list, sizeof(list) - 1);
	syscall(SYS_close, fd);
	return lists_word(list, ARCH_CLOCKSOURCE);
}

/* Of several tries, the quickest is the one that nothing interrupted. */
static struct pair read_pair(void)
{
	struct pair best = { 0 };
	uint64_t quickest = UINT64_MAX;
	for (int try = 0; try < PAIR_TRIES; try++) {
		uint64_t before = arch_ticks();
		uint64_t ns = clock_now_ns(CLOCK_MONOTONIC_RAW);
		uint64_t took = arch_ticks() - before;
		if (took < quickest) {
			quickest = took;
			best = (struct pair){ before + took / 2, ns };
		}
	}
	return best;
}

uint64_t takt_ticks_calibrate(uint64_t span_ns)
{
	struct pair first = read_pair();
	/* Bounded, because a library such as faketime can make the clock stand still. */
	for (int reads = 0;
	     reads < MAX_WAIT_READS && clock_now_ns(CLOCK_MONOTONIC_RAW) - first.ns < span_ns;
	     reads++)
		continue;
	struct pair last = read_pair();
	uint64_t ns = last.ns - first.ns;
	if (ns < span_ns || ns >> (64 - TICK_SCALE_BITS) || last.ticks <= first.ticks)
		return 0;
	return (ns << TICK_SCALE_BITS) / (last.ticks - first.ticks);
}
