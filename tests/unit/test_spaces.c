#include "timeline/spaces.h"
#include "unit.h"

enum {
	ADDRESSES = 200,
	EPOCHS = 600
};

/* The truth: for each epoch and address, the bias of what is mapped there, or 0. */
static uint64_t painted[EPOCHS][ADDRESSES];

TEST(every_epoch_keeps_what_was_mapped_then)
{
	struct spaces spaces;
	spaces_init(&spaces);
	epoch_id epochs[EPOCHS] = { 0 };
	uint64_t seed = 5;
	for (size_t n = 1; n < EPOCHS; n++) {
		/* Mostly the last epoch changes; at times an older one does, as after a fork. */
		size_t parent = random_below(&seed, 8) ? n - 1 : random_below(&seed, n);
		uint64_t start = random_below(&seed, ADDRESSES);
		uint64_t size = random_below(&seed, random_below(&seed, 10) ? 8 : ADDRESSES);
		struct mapping mapping = { start, start + size, random_below(&seed, 4) };
		mapping.binary = mapping.bias ? (struct binary *)&spaces : NULL;
		epochs[n] = spaces_map(&spaces, epochs[parent], mapping);
		for (uint64_t at = 0; at < ADDRESSES; at++)
			painted[n][at] = at >= start && at < mapping.end ? mapping.bias
									 : painted[parent][at];
	}
	for (size_t n = 0; n < EPOCHS; n++) {
		for (uint64_t at = 0; at < ADDRESSES; at++) {
			struct reach reach = { MIN(at, 8), MIN(ADDRESSES - 1 - at, 8) };
			const struct mapping *found =
				spaces_find_with_reach(&spaces, epochs[n], at, &reach);
			for (uint64_t near = at - reach.below; near <= at + reach.above; near++)
				assert_int_equal(found ? found->bias : 0, painted[n][near]);
		}
	}
	spaces_free(&spaces);
}

TEST(memory_grows_with_the_logarithm_of_the_mappings)
{
	enum {
		MAPPINGS = 50000
	};
	struct spaces spaces;
	spaces_init(&spaces);
	epoch_id epoch = 0;
	for (uint64_t n = 0; n < MAPPINGS; n++)
		epoch = spaces_map(
			&spaces, epoch,
			(struct mapping){ 2 * n, 2 * n + 1, n, (struct binary *)&spaces });
	assert_in_range(spaces.nodes.count, MAPPINGS, 30 * MAPPINGS);
	spaces_free(&spaces);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_epoch_keeps_what_was_mapped_then),
		cmocka_unit_test(memory_grows_with_the_logarithm_of_the_mappings),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
