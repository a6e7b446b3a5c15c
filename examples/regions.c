/*
 * Marks the stages of a request. Build it, and run it with: takt regions -- ./regions
 * On its own, it measures nothing.
 */
#include <stdio.h>
#include <stdlib.h>
#include <takt.h>
#include <unistd.h>

enum {
	REQUESTS = 2000,
	MOST_ITEMS = 20000
};

static unsigned items[MOST_ITEMS];

static void parse(unsigned request, size_t count)
{
	TAKT_REGION("parse");
	for (size_t i = 0; i < count; i++)
		items[i] = (request + (unsigned)i) * 2654435761U;
}

static int compare(const void *left, const void *right)
{
	unsigned a = *(const unsigned *)left;
	unsigned b = *(const unsigned *)right;
	return (a > b) - (a < b);
}

static unsigned serve(unsigned request)
{
	TAKT_REGION("request");
	size_t count = request % 50 ? 200 : MOST_ITEMS; /* the large ones show in p99 */
	parse(request, count);

	takt_region_begin("sort");
	qsort(items, count, sizeof(*items), compare);
	takt_region_end();

	if (request % 100 == 0) {
		TAKT_REGION("wait"); /* wall time, but next to no CPU time */
		usleep(1000);
	}
	return items[count / 2];
}

int main(void)
{
	unsigned sum = 0;
	for (unsigned request = 0; request < REQUESTS; request++)
		sum += serve(request);
	printf("served %d requests, checksum %u\n", REQUESTS, sum);
	return 0;
}
