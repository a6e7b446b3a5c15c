#include "analysis/latency_tally.h"
#include "unit.h"

TEST(delays_keep_their_buckets_across_spills)
{
	uint64_t seed = 1;
	struct delay_tally tally = { 0 };
	struct histogram direct = { 0 };
	struct histogram tallied = { 0 };
	for (int i = 0; i < 20000; i++) {
		uint64_t ns = random_u64(&seed);
		ns >>= random_below(&seed, 64);
		delay_tally_add(&tally, ns);
		histogram_add(&direct, ns, 1);
	}
	assert_true(tally.buckets.capacity < 20000);
	delay_tally_add_to(&tally, &tallied);
	assert_int_equal(tallied.count, direct.count);
	for (int percent = 1; percent < 100; percent++)
		assert_int_equal(histogram_percentile(&tallied, percent),
				 histogram_percentile(&direct, percent));
	delay_tally_free(&tally);
	histogram_free(&direct);
	histogram_free(&tallied);
}

TEST(holders_past_the_budget_lose_no_time_and_keep_the_largest)
{
	uint64_t seed = 2;
	size_t spare_slots = 100;
	struct holder_tally tally = { 0 };
	for (int i = 0; i < 10000; i++) {
		holder_tally_add(&tally, UINT32_MAX, 50, &spare_slots);
		holder_tally_add(&tally, (uint32_t)random_below(&seed, 5000), 1, &spare_slots);
	}
	assert_int_equal(tally.capacity, 128);
	holder_tally_rank(&tally);
	assert_int_equal(tally.slots[0].name, UINT32_MAX);
	assert_int_equal(tally.slots[0].ns, 500000);
	uint64_t sum = tally.unlisted_ns;
	for (uint32_t i = 0; i < tally.count; i++)
		sum += tally.slots[i].ns;
	assert_int_equal(sum, 510000);
	holder_tally_free(&tally);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(delays_keep_their_buckets_across_spills),
		cmocka_unit_test(holders_past_the_budget_lose_no_time_and_keep_the_largest),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
