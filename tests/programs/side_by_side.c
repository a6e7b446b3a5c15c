/* Known work in `work` and its helper. Macros choose what is inlined, and how much each loop does.
 */
#ifndef WORK
#define WORK noinline
#endif
#ifndef HELPER
#define HELPER always_inline
#endif
#ifndef GROWTH
#define GROWTH 1
#endif

static volatile unsigned long rounds = 10000000, sink;

static inline __attribute__((HELPER)) unsigned long helper(unsigned long value, unsigned long count)
{
	for (unsigned long i = 0; i < count; i++)
		value = (value * value) ^ (value >> 7) ^ i; /* helped */
	return value;
}

static inline __attribute__((WORK)) unsigned long work(unsigned long value, unsigned long count)
{
	for (unsigned long i = 0; i < count * GROWTH; i++)
		value = (value * value * value) + i; /* grows */
	for (unsigned long i = 0; i < count / 1000; i++)
		value -= helper(value, rounds / 10000);
	return value | 1;
}

static __attribute__((noinline)) unsigned long stranger(unsigned long value)
{
	return helper(value, rounds * 3) + 1;
}

int main(void)
{
	for (int i = 0; i < 2; i++) {
		sink = work(sink, rounds);
		sink = stranger(sink);
	}
	return 0;
}
