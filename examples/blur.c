/* A program to build with two compilers and compare. See docs/compare-compilers.md. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	WIDTH = 4096
};

static int32_t row[WIDTH], blurred[WIDTH];

__attribute__((noinline)) uint32_t blur(int32_t *out, const int32_t *in, int width);

uint32_t blur(int32_t *out, const int32_t *in, int width)
{
	for (int x = 1; x < width - 1; x++)
		out[x] = (in[x - 1] + 2 * in[x] + in[x + 1]) >> 2;

	uint32_t checksum = 0;
	for (int x = 0; x < width; x += 4)
		checksum = (checksum ^ (uint32_t)out[x]) * 16777619U;
	return checksum;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 200000;
	uint32_t total = 0;
	for (long round = 0; round < rounds; round++) {
		row[round % WIDTH] = (int32_t)(round % 256);
		total += blur(blurred, row, WIDTH);
	}
	printf("%08x\n", total);
	return 0;
}
