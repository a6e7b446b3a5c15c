/* What a region costs, beside the same measurement by hand. Under `takt regions` it is on. */
#include <takt.h>

#include "calls.h"

static inline int empty_region(void)
{
	TAKT_REGION("parse");
	__asm__ volatile("" ::: "memory"); /* or the test of the switch would leave the loop */
	return 0;
}

static inline long long by_hand(void)
{
	long long wall = now_ns();
	long long cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	return now_ns() - wall + cpu;
}

DEFINE_REPEAT(repeat_region, empty_region())
DEFINE_REPEAT(repeat_by_hand, by_hand())

int main(void)
{
	const struct way ways[] = {
		{ "region", repeat_region, takt_regions_on ? 30000 : 2000000 },
		{ "by_hand", repeat_by_hand, 2000 },
	};
	time_in_turns(ways, 2);
	return 0;
}
