/* Spends set amounts of CPU time. Built twice, once with -DPART, it has two static `twin`s. */
#include <time.h>

static inline __attribute__((always_inline)) void spin(long milliseconds)
{
	struct timespec start;
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 200000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
		 milliseconds * 1000000);
}

#ifndef MS
#define MS 100
#endif

static __attribute__((noinline)) void twin(void)
{
	spin(MS);
}

void part(void);

#ifdef PART
void part(void)
{
	twin();
}
#else
int main(void)
{
	twin();
	part();
	return 0;
}
#endif
