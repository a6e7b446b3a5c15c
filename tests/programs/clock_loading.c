/*
 * clock_loading LIBRARY   loads and unloads it under live threads, and prints the pages left over
 * clock_loading           checks clock_gettime(), with the preload library in place
 */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "clock_check.h"

static pthread_barrier_t barrier;
static uint64_t (*read_clock)(void);

static void read_until_pages(int pages)
{
	for (int reads = 0; count_event_pages() < pages; reads += 1000) {
		CHECK(reads < PLENTY_OF_READS);
		check_reads_of(read_clock, 1000);
	}
	check_reads_of(read_clock, 1000);
}

static void *outlive_library(void *unused)
{
	pthread_barrier_wait(&barrier);
	read_until_pages(count_event_pages() + 1);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return unused;
}

static void load_and_unload(const char *path)
{
	pthread_t thread = start_thread(outlive_library);
	void *library = dlopen(path, RTLD_NOW);
	CHECK(library);
	read_clock = (uint64_t(*)(void))dlsym(library, "takt_thread_cpu_ns");
	CHECK(read_clock);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	CHECK(dlclose(library) == 0);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
}

static uint64_t read_id(clockid_t id, bool ask_kernel)
{
	struct timespec time = { 0 };
	CHECK((ask_kernel ? syscall(SYS_clock_gettime, id, &time) : clock_gettime(id, &time)) == 0);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void check_passed_on(clockid_t id)
{
	uint64_t before = read_id(id, true);
	uint64_t ns = read_id(id, false);
	CHECK(before <= ns && ns <= read_id(id, true));
}

static clockid_t clock_of(pthread_t thread)
{
	clockid_t id;
	CHECK(pthread_getcpuclockid(thread, &id) == 0);
	return id;
}

static uint64_t read_by_own_id(void)
{
	return read_id(clock_of(pthread_self()), false);
}

static void *idle(void *unused)
{
	pthread_barrier_wait(&barrier);
	return unused;
}

static void check_preload(void)
{
	read_clock = read_by_own_id;
	read_until_pages(1);

	pthread_t other = start_thread(idle);
	check_passed_on(clock_of(other));
	pthread_barrier_wait(&barrier);
	pthread_join(other, NULL);

	const clockid_t ids[] = { CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_COARSE,
				  CLOCK_BOOTTIME, CLOCK_PROCESS_CPUTIME_ID };
	for (size_t i = 0; i < COUNT(ids); i++)
		check_passed_on(ids[i]);

	struct timespec time;
	CHECK(clock_gettime(1000, &time) == -1 && errno == EINVAL);
	CHECK(clock_gettime(-1, &time) == -1 && errno == EINVAL);
	int (*unchecked)(clockid_t, void *) = dlsym(RTLD_DEFAULT, "clock_gettime");
	CHECK(unchecked(CLOCK_THREAD_CPUTIME_ID, NULL) == -1 && errno == EFAULT);
}

int main(int argc, char **argv)
{
	pthread_barrier_init(&barrier, NULL, 2);
	if (argc == 1) {
		check_preload();
		return EXIT_SUCCESS;
	}
	for (int round = 0; round < 3; round++)
		load_and_unload(argv[1]);
	printf("%d\n", count_event_pages());
	return EXIT_SUCCESS;
}
