/* Works in its parent's mappings, long after that parent and thousands of others have ended. */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

static __attribute__((noinline)) void burn(void)
{
	for (int i = 0; i < 1000000; i++)
		sink++;
}

int main(void)
{
	if (fork())
		return 0;
	for (int i = 0; i < 3000; i++) {
		if (!fork())
			_exit(0);
		wait(NULL);
	}
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		burn();
	return 0;
}
