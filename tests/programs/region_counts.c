/* Both sides of `takt regions -e instructions:u` in one static program, for the arm64 guest. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <takt.h>
#include <unistd.h>

#include "capture/region_run.h"

/* Two instructions a turn. */
__attribute__((noinline)) static void repeat(const char *name, uint64_t length)
{
	for (int i = 0; i < 10; i++) {
		TAKT_REGION(name);
		uint64_t turns = length;
#ifdef __aarch64__
		__asm__ volatile("1: subs %0, %0, 1\nb.ne 1b" : "+r"(turns) : : "cc");
#else
		while (turns--)
			__asm__ volatile("");
#endif
	}
}

static int work(void)
{
	repeat("empty", 1);
	TAKT_REGION("outer");
	pid_t child = fork();
	repeat(child ? "loop" : "child", 1000001);
	return child && waitpid(child, NULL, 0) != child;
}

static void on_thread(UNUSED void *context, UNUSED const struct region_source *source)
{
}

static void on_totals(UNUSED void *context, const struct region_totals *totals)
{
	printf("%s %ju %ju\n", totals->name, (uintmax_t)totals->calls,
	       (uintmax_t)(totals->values ? totals->values[0] : 0));
}

/* The real one needs a library that the cross compiler lacks. Registers give no warning. */
void warnings_add(UNUSED struct warnings *warnings, const char *format, ...)
{
	puts(format);
	exit(4);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return work();
	struct region_options options = { .megabytes = 4, .no_cpu_time = true };
	struct warnings warnings = { 0 };
	struct region_outcome outcome = { 0 };
	char *program[] = { "/proc/self/exe", argv[0], NULL };
	if (takt_events_parse(&options.events, "instructions:u") != 0)
		return 2;
	struct region_visitor visitor = { NULL, on_thread, on_totals, NULL };
	return region_run(&options, program, visitor, &warnings, &outcome) ? 3
									   : outcome.exit_status;
}
