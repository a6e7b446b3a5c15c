/* Spends CPU time under stacks of known shape: stack_shapes MODE MILLISECONDS [NUMBER] */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, visibility("default")))

static volatile long sink;

FRAME void burn(long milliseconds);

void burn(long milliseconds)
{
	struct timespec start;
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int i = 0; i < 50000; i++)
			sink = sink + 1;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
		 milliseconds);
}

static long duration;

/* Each frame takes 240 bytes, or a little more. */
static FRAME void descend(long depth)
{
	volatile char room[224];
	room[0] = 0;
	if (depth > 1)
		descend(depth - 1);
	else
		burn(duration);
	sink = (unsigned char)room[0];
}

static FRAME int compare(const void *a, const void *b)
{
	descend(1);
	return a != b;
}

static FRAME void on_signal(int number)
{
	descend(1);
	sink = number;
}

static FRAME void *in_thread(void *unused)
{
	descend(1);
	return unused;
}

int main(int argc, char **argv)
{
	volatile char secret[] = "a secret on the stack";
	const char *mode = argv[1];
	duration = strtol(argv[2], NULL, 10);
	long number = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
	if (!strcmp(mode, "deep")) {
		descend(number);
	} else if (!strcmp(mode, "libc")) {
		qsort((int[]){ 1, 2 }, 2, sizeof(int), compare);
	} else if (!strcmp(mode, "signal")) {
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
		kill(getpid(), SIGUSR1);
	} else if (!strcmp(mode, "thread")) {
		pthread_t thread;
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} else if (!strcmp(mode, "library")) {
		((void (*)(long))dlsym(dlopen("./library.so", RTLD_NOW), "burn"))(duration);
	} else if (!strcmp(mode, "unlink")) {
		unlink(argv[0]);
		descend(1);
	} else if (!strcmp(mode, "wait")) {
		write(STDOUT_FILENO, "\n", 1);
		descend(1);
	} else if (!strcmp(mode, "fork")) {
		for (long i = 0; i < number; i++) {
			if (!fork()) {
				descend(1);
				_exit(0);
			}
			wait(NULL);
		}
	}
	return !secret[0];
}
