/* Two nested loops around an inlined call, a long cold stretch, and a function with a clone. */
#define EIGHT_STEPS sink++, sink++, sink++, sink++, sink++, sink++, sink++, sink++
#define MANY_STEPS EIGHT_STEPS, EIGHT_STEPS, EIGHT_STEPS, EIGHT_STEPS, EIGHT_STEPS, EIGHT_STEPS

static volatile long sink;

static inline __attribute__((always_inline)) void mix(long value)
{
	sink += value * value;
}

static __attribute__((noinline)) void nest(long rounds)
{
	MANY_STEPS;
	for (long outer = 0; outer < rounds; outer++)
		for (long inner = 0; inner < rounds; inner++)
			mix(inner);
}

static void split_clone(void) __asm__("split.isra.0");

static __attribute__((noinline)) void split_clone(void)
{
	for (long i = 0; i < 10000000; i++)
		sink++;
}

static __attribute__((noinline)) void split(void)
{
	for (long i = 0; i < 10000000; i++)
		sink--;
}

int main(int argc, char **argv)
{
	nest(7000L + argc);
	split();
	split_clone();
	return !argv;
}
