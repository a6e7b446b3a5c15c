/*
 * stress_work threads N: starts N threads, prints "ready", and once its input ends lets each burn.
 * stress_work processes N: runs itself N times to burn, one after the other.
 * stress_work repeat N: burns N times in one thread.
 * stress_work forever: prints its process id, and burns until it is killed.
 */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	BURN_NS = 1500000,
	STACK_BYTES = 256 << 10
};

static long long cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noinline)) void burn(void)
{
	for (long long end = cpu_ns() + BURN_NS; cpu_ns() < end;)
		for (volatile int i = 0; i < 10000; i++)
			;
}

static void *burn_when_let(void *barrier)
{
	pthread_barrier_wait(barrier);
	burn();
	return NULL;
}

static int run_threads(unsigned count)
{
	static pthread_barrier_t barrier;
	pthread_barrier_init(&barrier, NULL, count + 1);
	pthread_attr_t attr;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	pthread_t threads[count + 1];
	for (unsigned i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attr, burn_when_let, &barrier) != 0)
			return 1;
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	pthread_barrier_wait(&barrier);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

static int run_processes(char *self, unsigned count)
{
	char *arguments[] = { self, "once", NULL };
	for (pid_t child; count--;)
		if (posix_spawn(&child, self, NULL, NULL, arguments, NULL) != 0 ||
		    waitpid(child, NULL, 0) < 0)
			return 1;
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "threads") == 0)
		return run_threads(strtoul(argv[2], NULL, 10));
	if (argc == 3 && strcmp(argv[1], "processes") == 0)
		return run_processes(argv[0], strtoul(argv[2], NULL, 10));
	if (argc == 2 && strcmp(argv[1], "forever") == 0) {
		printf("%d\n", getpid());
		fflush(stdout);
		for (;;)
			burn();
	}
	for (unsigned left = argc == 3 ? strtoul(argv[2], NULL, 10) : 1; left; left--)
		burn();
	return 0;
}
