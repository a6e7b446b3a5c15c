/*
 * Counts what one piece of a program costs.
 *
 *   cc counters.c $(pkg-config --cflags --libs takt) && ./a.out cycles,instructions
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <takt.h>

static void work(void)
{
	char text[32];
	for (int i = 0; i < 100000; i++)
		snprintf(text, sizeof(text), "%d", i);
}

static int measure(struct takt_counters *counters, uint64_t *before, uint64_t *after)
{
	int result = takt_counters_read(counters, before);
	work();
	return result ? result : takt_counters_read(counters, after);
}

int main(int argc, char **argv)
{
	struct takt_counters *counters;
	if (takt_counters_open(&counters, argc > 1 ? argv[1] : "task-clock,page-faults", NULL)) {
		fprintf(stderr, "%s\n", takt_last_error());
		return EXIT_FAILURE;
	}
	size_t count = takt_counters_count(counters);
	uint64_t *values = calloc(2 * count, sizeof(*values));
	int failed = !values || measure(counters, values, values + count);
	if (failed) {
		fprintf(stderr, "%s\n", values ? takt_last_error() : "out of memory");
	} else {
		for (size_t i = 0; i < count; i++)
			printf("%12" PRIu64 "  %s\n", values[count + i] - values[i],
			       takt_counters_name(counters, i));
		puts(takt_counters_way_text(takt_counters_way(counters)));
	}
	free(values);
	takt_counters_close(counters);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
