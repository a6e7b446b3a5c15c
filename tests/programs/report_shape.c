/*
 * Known call chains for the report. Build it twice, once with -DTWIN, and link both:
 *   main -> wide -> spin, main -> deep -> deep -> deep -> spin, and two static functions `twin`.
 * An argument becomes the thread's name.
 */
#include <sys/prctl.h>

#define SPIN(rounds) for (volatile long i = 0; i < (rounds); i++)

void call_other_twin(void);

static void twin(void)
{
	SPIN(20000000);
}

#ifdef TWIN
void call_other_twin(void)
{
	twin();
}
#else
static void spin(void)
{
	SPIN(30000000);
}

static void wide(void)
{
	spin();
	SPIN(10000000);
}

static void deep(int levels) /* NOLINT(misc-no-recursion) */
{
	if (levels > 1)
		deep(levels - 1);
	else
		spin();
}

int main(int argc, char **argv)
{
	if (argc > 1)
		prctl(PR_SET_NAME, argv[1]);
	wide();
	deep(3);
	twin();
	call_other_twin();
	return 0;
}
#endif
