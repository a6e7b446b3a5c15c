/* Holds libtakt's clock against the kernel's. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <takt.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
	MAX_LEAD_NS = 250000,
	MAX_LAG_NS = 50000,
	/* Well past the point where a thread opens its event, even on a loaded machine. */
	PLENTY_OF_READS = 3000000,
};

static inline void check(bool holds, const char *condition, int line)
{
	if (holds)
		return;
	dprintf(STDERR_FILENO, "line %d: not true: %s\n", line, condition);
	_exit(EXIT_FAILURE);
}

static inline uint64_t kernel_ns(void)
{
	struct timespec time = { 0 };
	CHECK(syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time) == 0);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline void check_reads_of(uint64_t (*read_clock)(void), int reads)
{
	uint64_t last = 0;
	while (reads--) {
		uint64_t before = kernel_ns();
		errno = EDOM;
		uint64_t ns = read_clock();
		CHECK(errno == EDOM);
		CHECK(ns >= last);
		CHECK(ns + MAX_LAG_NS >= before);
		CHECK(ns <= kernel_ns() + MAX_LEAD_NS);
		last = ns;
	}
}

static inline int count_event_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	CHECK(maps);
	int pages = 0;
	for (char line[512]; fgets(line, sizeof(line), maps);)
		pages += strstr(line, "[perf_event]") != NULL;
	fclose(maps);
	return pages;
}

static inline pthread_t start_thread(void *(*body)(void *))
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	pthread_t thread;
	CHECK(pthread_create(&thread, &attributes, body, NULL) == 0);
	pthread_attr_destroy(&attributes);
	return thread;
}
