/* All time is in leaf(), which is inlined into two real functions, in one of them two deep. */
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void leaf(void)
{
	for (unsigned long i = 0; i < 20000000; i++)
		sink += i; /* line: leaf */
}

static inline __attribute__((always_inline)) void middle(void)
{
	leaf(); /* line: middle */
}

static __attribute__((noinline)) void first(void)
{
	middle(); /* line: first */
}

static __attribute__((noinline)) void second(void)
{
	leaf();
	sink = 0;
	leaf();
}

static inline __attribute__((always_inline)) void both(void)
{
	first(); /* line: both */
	second();
}

int main(void)
{
	both(); /* line: main */
	return 0;
}
