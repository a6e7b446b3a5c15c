/*
 * record_work spin MS: uses that much CPU time in burn().
 * record_work spawn: starts threads until its input ends. Each new thread starts the next, waits
 * for the end, and then makes CALLS getppid calls. Prints the number of threads.
 * record_work churn: starts idle threads, prints "ready", and then starts short ones for ever.
 * record_work load MS: after a line of input, a new thread loads ./plugin.so, and the first spends
 * that much CPU time in its burn(). Prints "ready" first.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	CALLS = 10,
	IDLE_THREADS = 200,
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

void (*const exported_burn)(long) = burn;

static void *doze(void *microseconds)
{
	usleep(*(const unsigned *)microseconds);
	return NULL;
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static int churn(void)
{
	static unsigned idle_us = 600000000;
	static unsigned short_us = 50000;
	for (unsigned long started = 0;; started++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, doze,
				   started < IDLE_THREADS ? &idle_us : &short_us) != 0)
			return 1;
		pthread_detach(thread);
		if (started == IDLE_THREADS)
			say_ready();
		usleep(100);
	}
}

static void *load_plugin(void *path)
{
	return dlopen(path, RTLD_NOW);
}

static int burn_in_plugin(long milliseconds)
{
	pthread_t loader;
	void *plugin = NULL;
	say_ready();
	getchar();
	if (pthread_create(&loader, NULL, load_plugin, "./plugin.so") != 0 ||
	    pthread_join(loader, &plugin) != 0 || !plugin)
		return 1;
	(*(void (**)(long))dlsym(plugin, "exported_burn"))(milliseconds);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "spin") == 0) {
		burn(strtol(argv[2], NULL, 10));
		return 0;
	}
	if (argc == 3 && strcmp(argv[1], "load") == 0)
		return burn_in_plugin(strtol(argv[2], NULL, 10));
	if (argc == 2 && strcmp(argv[1], "churn") == 0)
		return churn();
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
