/* Counts the instructions of a read: a loop of calls, less the same loop without them. */
#include <err.h>
#include <stdio.h>
#include <takt.h>

enum {
	CALLS = 1000,
	TRIES = 10
};

static uint64_t values[4];

static uint64_t now(struct takt_counters *set)
{
	if (takt_counters_read(set, values))
		errx(1, "%s", takt_last_error());
	return values[0];
}

static void measure(const char *name, const char *events)
{
	struct takt_counters *set;
	if (takt_counters_open(&set, events, NULL))
		errx(1, "%s", takt_last_error());
	uint64_t best = UINT64_MAX;
	for (int try = 0; try < TRIES; try++) {
		uint64_t start = now(set);
		for (int i = 0; i < CALLS; i++)
			takt_counters_read(set, values);
		uint64_t middle = now(set);
		for (int i = 0; i < CALLS; i++)
			__asm__ volatile("");
		uint64_t empty = now(set) - middle;
		if (middle - start - empty < best && empty < (uint64_t)CALLS * 3)
			best = middle - start - empty;
	}
	printf("%s %.0f\n", name, (double)best / CALLS);
	takt_counters_close(set);
}

int main(void)
{
	measure("one", "instructions:u");
	measure("four", "instructions:u,instructions:u,instructions:u,instructions:u");
	return 0;
}
