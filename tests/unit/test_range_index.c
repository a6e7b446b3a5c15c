#include "binary/range_index.h"
#include "unit.h"

enum {
	SPACE = 200
};

TEST(the_greatest_value_wins)
{
	uint64_t seed = 1;
	for (int trial = 0; trial < 2000; trial++) {
		AUTO(range_index_free) struct range_index index = { 0 };
		int64_t expected[SPACE];
		for (size_t at = 0; at < SPACE; at++)
			expected[at] = -1;
		/* More may be added to a finished index. */
		for (int round = 0; round < 2; round++) {
			for (uint64_t left = random_below(&seed, 12); left; left--) {
				uint64_t start = random_below(&seed, SPACE);
				uint64_t end = random_below(&seed, SPACE);
				int64_t value = (int64_t)random_below(&seed, 20);
				range_index_add(&index, start, end, value);
				for (uint64_t at = start; at < end; at++)
					expected[at] = MAX(expected[at], value);
			}
			range_index_finish(&index);
			for (size_t at = 0; at < SPACE; at++)
				assert_int_equal(range_index_find(&index, at),
						 expected[at] < 0 ? NO_RANGE
								  : (uint64_t)expected[at]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_greatest_value_wins) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
