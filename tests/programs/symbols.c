/* Functions and calls for tests that look up addresses in it. It need not run. */
#include <stdio.h>
#include <stdlib.h>

#ifndef FACTOR
#define FACTOR 3
#endif

int exported(int value);

static __attribute__((noinline)) int private_one(int value)
{
	return puts("one") + value * FACTOR;
}

__attribute__((noinline)) int exported(int value)
{
	return private_one(value) + putchar(value);
}

static __attribute__((noinline)) int private_two(int value)
{
	return getenv("TWO") ? exported(value) : value;
}

int main(int count, __attribute__((unused)) char **words)
{
	/* Taking a function's address too moves its stub to .plt.got. */
	int (*volatile print)(const char *) = puts;
	return private_two(count) + print("main");
}
