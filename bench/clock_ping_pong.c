/* Two threads pass a byte back and forth, and each reads its CPU clock once a second. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "clock.h"

/* The run is just long enough for each thread to read twice. */
enum {
	SECOND_NS = 1000000000,
	RUN_NS = 1100000000
};

static int ping[2], pong[2];

static void read_if_due(long long *due)
{
	long long now = now_ns();
	if (now >= *due) {
		clock_ns(CLOCK_THREAD_CPUTIME_ID);
		*due = now + SECOND_NS;
	}
}

static void *answer(void *unused)
{
	long long due = 0;
	char byte;
	while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
		read_if_due(&due);
	return unused;
}

int main(void)
{
	pthread_t partner;
	if (pipe(ping) != 0 || pipe(pong) != 0 || pthread_create(&partner, NULL, answer, NULL) != 0)
		errx(1, "cannot start the second thread");
	long long start = now_ns();
	long long due = 0;
	int trips = 0;
	for (char byte = 0; now_ns() - start < RUN_NS; trips++) {
		if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
			err(1, "cannot pass the byte");
		read_if_due(&due);
	}
	printf("ns %.3f\n", (double)(now_ns() - start) / trips);
	close(ping[1]);
	return pthread_join(partner, NULL);
}
