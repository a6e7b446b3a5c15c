/*
 * record_work spin MS: uses that much CPU time in burn().
 * record_work spawn: starts threads until its input ends. Each new thread starts the next, waits
 * for the end, and then makes CALLS getppid calls. Prints the number of threads.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	CALLS = 10,
	MOST_THREADS = 1500
};

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int threads;
static atomic_int released;

__attribute__((noinline)) static void burn(long milliseconds)
{
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
		for (volatile int i = 0; i < 200000; i++)
			continue;
}

static void *start_next(void *unused)
{
	pthread_t next;
	usleep(300);
	int has_next = ++threads < MOST_THREADS && !released &&
		       pthread_create(&next, NULL, start_next, NULL) == 0;
	pthread_rwlock_rdlock(&gate);
	for (int i = 0; i < CALLS; i++)
		getppid();
	pthread_rwlock_unlock(&gate);
	if (has_next)
		pthread_join(next, NULL);
	return unused;
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "spin") == 0) {
		burn(strtol(argv[2], NULL, 10));
		return 0;
	}
	pthread_t first;
	pthread_rwlock_wrlock(&gate);
	if (pthread_create(&first, NULL, start_next, NULL) != 0)
		return 1;
	while (getchar() != EOF)
		continue;
	released = 1;
	pthread_rwlock_unlock(&gate);
	pthread_join(first, NULL);
	printf("%d\n", threads);
	return 0;
}
