/* All time is in leaf(), which is inlined into two real functions, in one of them two deep. */
static volatile unsigned long sink;

/* A macro, so that the whole loop is on one line wherever its samples land. */
#define SPIN()                                       \
	for (unsigned long i = 0; i < 40000000; i++) \
	sink += i

static inline __attribute__((always_inline)) void leaf(void)
{
	SPIN(); /* line: leaf */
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
