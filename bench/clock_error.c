/*
 * Checks the clock against the kernel, or against its own last value.
 *
 *   clock_error distance|order THREADS READS READS_BETWEEN_SLEEPS     the last is 0 for no sleep
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <takt.h>
#include <unistd.h>

#include "clock.h"

enum {
	MAX_THREADS = 64,
	WARM_UP_READS = 100000,
	SLEEP_US = 20,
	READS_PER_STATE_CHECK = 1000
};

struct worker {
	pthread_t thread;
	long reads, reads_between_sleeps;
	long long *distances; /* NULL when only the order is checked */
	long fast_reads, steps_back;
};

static pthread_barrier_t all_warm;

static void check_distance(struct worker *worker)
{
	for (long i = 0; i < worker->reads; i++) {
		if (worker->reads_between_sleeps && i % worker->reads_between_sleeps == 0)
			usleep(SLEEP_US);
		long long before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		long long ours = (long long)takt_thread_cpu_ns();
		long long after = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (ours < before)
			worker->distances[i] = before - ours;
		else if (ours > after)
			worker->distances[i] = ours - after;
		worker->fast_reads += takt_thread_clock_state() == TAKT_CLOCK_FAST;
	}
}

static void check_order(struct worker *worker)
{
	uint64_t last = 0;
	for (long i = 1; i <= worker->reads; i++) {
		uint64_t ns = takt_thread_cpu_ns();
		if (ns < last)
			worker->steps_back++;
		last = ns;
		if (i % READS_PER_STATE_CHECK == 0 && takt_thread_clock_state() == TAKT_CLOCK_FAST)
			worker->fast_reads += READS_PER_STATE_CHECK;
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	for (int i = 0; i < WARM_UP_READS; i++)
		takt_thread_cpu_ns();
	pthread_barrier_wait(&all_warm);
	if (worker->distances)
		check_distance(worker);
	else
		check_order(worker);
	return NULL;
}

static int ascending(const void *left, const void *right)
{
	long long a = *(const long long *)left;
	long long b = *(const long long *)right;
	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	long threads = argc == 5 ? strtol(argv[2], NULL, 10) : 0;
	if (threads < 1 || threads > MAX_THREADS)
		errx(2, "usage: clock_error distance|order THREADS READS READS_BETWEEN_SLEEPS");
	long each = strtol(argv[3], NULL, 10) / threads;
	long reads = each * threads;
	long long *distances = NULL;
	if (strcmp(argv[1], "distance") == 0) {
		distances = reads > 0 ? calloc(reads, sizeof(*distances)) : NULL;
		if (!distances)
			errx(1, "cannot keep %ld readings", reads);
	}

	static struct worker workers[MAX_THREADS];
	pthread_barrier_init(&all_warm, NULL, threads);
	for (long i = 0; i < threads; i++) {
		workers[i].reads = each;
		workers[i].reads_between_sleeps = strtol(argv[4], NULL, 10);
		workers[i].distances = distances ? distances + i * each : NULL;
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
			errx(1, "cannot start a thread");
	}
	for (long i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		printf("reads %ld\nfast_reads %ld\n", each, workers[i].fast_reads);
		if (!distances)
			printf("steps_back %ld\n", workers[i].steps_back);
	}
	if (distances) {
		qsort(distances, reads, sizeof(*distances), ascending);
		printf("p99 %lld\np99.9 %lld\nworst %lld\n", distances[reads * 99 / 100],
		       distances[reads * 999 / 1000], distances[reads - 1]);
	}
	free(distances);
	return 0;
}
