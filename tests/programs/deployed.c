/* A service that spins in a local function, or a JIT compiler that uses one address twice. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char countdown[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
/* 1: subs x0, x0, #1; b.ne 1b; ret */
static const unsigned countdown[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

#ifndef SPIN
#define SPIN serve_requests
#endif

static __attribute__((noinline)) void SPIN(long count)
{
	for (volatile long left = count; left;)
		left = left - 1;
}

static void run(void (*function)(long), double seconds)
{
	for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
		function(1000000);
}

static int compile_twice(void)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FILE *map = fopen(path, "w");
	if (!map)
		return 1;
	memcpy(code, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	fprintf(map, "1000 10 never_run\n");
	for (int round = 0; round < 2; round++) {
		fprintf(map, "%p 10 %s\n", (void *)code, round ? "second" : "first");
		fflush(map);
		run((void (*)(long))code, 0.3);
		usleep(200000);
	}
	return fclose(map);
}

int main(int count, char **words)
{
	if (count > 1 && strcmp(words[1], "jit") == 0)
		return compile_twice();
	puts("ready");
	fflush(stdout);
	run(SPIN, count > 1 ? strtod(words[1], NULL) : 0.3);
	return 0;
}
