/* Does a fixed amount of work some calls deep, and prints how many nanoseconds it took. */
#include <stdint.h>
#include <stdio.h>

#include "clock.h"

static volatile uint64_t sink;

__attribute__((noinline)) static void descend(int depth)
{
	if (depth > 0) {
		descend(depth - 1);
	} else {
		uint64_t value = sink;
		for (int i = 0; i < 300000000; i++)
			value = (value ^ (value >> 7)) * 6364136223846793005U + 1;
		sink = value;
	}
	sink++; /* not a tail call, so the frame stays */
}

int main(void)
{
	long long start = now_ns();
	descend(16);
	printf("%lld\n", now_ns() - start);
	return 0;
}
