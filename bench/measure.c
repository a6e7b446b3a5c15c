/*
 * measure RESULT SECONDS COMMAND...
 *
 * Runs a command for at most SECONDS, and writes its wait status, wall nanoseconds and peak
 * resident KiB to RESULT. A child's peak starts at its parent's size, so Python cannot measure a
 * small one.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	long long start = now_ns();
	pid_t child = fork();
	if (child == 0) {
		alarm((unsigned)strtoul(argv[2], NULL, 10));
		execvp(argv[3], argv + 3);
		perror(argv[3]);
		_exit(127);
	}
	int status;
	struct rusage usage;
	if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
		perror("measure");
		return 1;
	}
	long long elapsed = now_ns() - start;
	FILE *result = fopen(argv[1], "w");
	if (!result) {
		perror(argv[1]);
		return 1;
	}
	fprintf(result, "%d %lld %ld\n", status, elapsed, usage.ru_maxrss);
	return fclose(result) != 0;
}
