#include "binary/range_index.h"

#include "base/search.h"

/* Real ranges nest, so that a new one belongs at or near the top of those that are open. */
enum {
	CROSSINGS_MAX = 1024
};

static int by_start_and_value(const void *left, const void *right)
{
	const struct range *a = left;
	const struct range *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->value, b->value);
}

/* Keeps `open` in order of value. */
static void open_range(struct range_index *open, struct range range)
{
	VEC_PUSH(&open->ranges, range);
	struct range *items = open->ranges.items;
	size_t at = open->ranges.count - 1;
	size_t lowest = at - MIN(at, CROSSINGS_MAX);
	for (; at > lowest && items[at - 1].value > range.value; at--)
		items[at] = items[at - 1];
	items[at] = range;
}

/* Gives each address from `at` up to `end` to the best of the open ranges. */
static void settle(struct range_index *open, uint64_t at, uint64_t end, struct range_index *out)
{
	while (open->ranges.count) {
		const struct range *best = VEC_LAST(&open->ranges);
		range_index_add(out, at, MIN(best->end, end), best->value);
		if (best->end > end)
			return;
		at = MAX(at, best->end);
		open->ranges.count--;
	}
}

void range_index_finish(struct range_index *index)
{
	AUTO(range_index_free) struct range_index open = { 0 };
	struct range_index flat = { 0 };
	uint64_t at = 0;
	VEC_SORT(&index->ranges, by_start_and_value);
	VEC_FOR_EACH(range, &index->ranges) {
		settle(&open, at, range->start, &flat);
		at = range->start;
		open_range(&open, *range);
	}
	settle(&open, at, UINT64_MAX, &flat);
	range_index_free(index);
	*index = flat;
}

uint64_t range_index_find(const struct range_index *index, uint64_t address)
{
	const struct range *ranges = index->ranges.items;
	size_t started = COUNT_LEADING(i, index->ranges.count, ranges[i].start <= address);
	return started && address < ranges[started - 1].end ? ranges[started - 1].value : NO_RANGE;
}

void range_index_free(struct range_index *index)
{
	VEC_FREE(&index->ranges);
}
