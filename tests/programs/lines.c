/* Spends its time on a few lines, some of them inlined. */
#include <time.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void mix(unsigned long value)
{
	sink = sink * 31 + value;
}

static __attribute__((noinline)) void work(void)
{
	for (unsigned long i = 1; i < 100000; i++) {
		mix(i);
		sink = sink / i;
	}
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 10) {
		work(); /* the call */
		sink = 0;
	}
	return 0;
}
