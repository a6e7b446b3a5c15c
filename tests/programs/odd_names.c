/* Every name that a program chooses starts like a formula and holds terminal controls. */
#include <sys/prctl.h>
#include <takt.h>
#include <time.h>

#define ODD "=\033]0;ODD\a\302\233"

/* Otherwise nearly all samples would fall in the sanitizer. */
#define UNCHECKED no_sanitize("thread")

static volatile unsigned long sink;

static inline __attribute__((always_inline, UNCHECKED)) void inlined_marks(unsigned long value)
{
	sink = sink * 31 + value; /* CONTROLS_HERE */
}

static __attribute__((noinline, UNCHECKED)) void function_mark(void)
{
	TAKT_REGION(ODD);
	for (unsigned long i = 0; i < 100000; i++)
		inlined_marks(i);
}

int main(void)
{
	prctl(PR_SET_NAME, ODD);
	while (clock() < CLOCKS_PER_SEC / 20)
		function_mark();
	return 0;
}
