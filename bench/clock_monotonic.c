/* Under the preload library, times CLOCK_MONOTONIC through it and straight from libc. */
#include <dlfcn.h>
#include <err.h>
#include <gnu/lib-names.h>

#include "calls.h"

typedef int clock_reader(clockid_t id, struct timespec *time);

static clock_reader *reader, *from_libc;
static struct timespec result;

DEFINE_REPEAT(repeat_reader, reader(CLOCK_MONOTONIC, &result))

/* Both ways run the same loop, so that its place in memory favours neither. */
static uint64_t (*volatile const repeat)(int calls) = repeat_reader;

static uint64_t repeat_with(int calls)
{
	reader = clock_gettime;
	return repeat(calls);
}

static uint64_t repeat_without(int calls)
{
	reader = from_libc;
	return repeat(calls);
}

int main(void)
{
	void *libc = dlopen(LIBC_SO, RTLD_NOW);
	from_libc = libc ? (clock_reader *)dlsym(libc, "clock_gettime") : NULL;
	if (!from_libc || from_libc == clock_gettime)
		errx(1, "no preloaded library stands before libc's clock_gettime()");
	const struct way ways[] = {
		{ "with", repeat_with, 50000 },
		{ "without", repeat_without, 50000 },
	};
	time_in_turns(ways, sizeof(ways) / sizeof(*ways));
	return 0;
}
