#include "base/radix_sort.h"

enum {
	DIGIT_BITS = 10,
	DIGITS = 1 << DIGIT_BITS,
};

struct __attribute__((may_alias)) item {
	uint64_t key, rest;
};

static void sort_by_digit(const struct item *from, struct item *to, size_t count, unsigned shift)
{
	size_t places[DIGITS + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		places[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void *radix_sort(void *items, size_t count)
{
	struct item *from = items;
	uint64_t varying = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= from[i].key ^ from[0].key;
		is_sorted &= from[i - 1].key <= from[i].key;
	}
	if (is_sorted)
		return items;
	struct item *to = xrealloc(NULL, count, sizeof(*to));
	while (varying) {
		unsigned shift = __builtin_ctzll(varying);
		sort_by_digit(from, to, count, shift);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		struct item *sorted = to;
		to = from;
		from = sorted;
	}
	free(to);
	return from;
}
