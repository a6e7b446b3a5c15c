/*
 * Charges CPU time to each of many small requests.
 *
 *   cc thread_clock.c $(pkg-config --cflags --libs takt) && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>
#include <takt.h>

enum {
	REQUESTS = 300000
};

static void handle(int request, int size)
{
	char text[32];
	for (int i = 0; i < size; i++)
		snprintf(text, sizeof(text), "%d", request + i);
}

int main(void)
{
	const char *const customers[] = { "small", "large" };
	const int sizes[] = { 10, 30 };
	uint64_t charged[] = { 0, 0 };

	for (int request = 0; request < REQUESTS; request++) {
		int customer = request % 2;
		uint64_t start = takt_thread_cpu_ns();
		handle(request, sizes[customer]);
		charged[customer] += takt_thread_cpu_ns() - start;
	}

	for (int customer = 0; customer < 2; customer++)
		printf("%s: %.0f ns of CPU time per request\n", customers[customer],
		       (double)charged[customer] / (REQUESTS / 2.0));
	puts(takt_clock_state_text(takt_thread_clock_state()));
	return EXIT_SUCCESS;
}
