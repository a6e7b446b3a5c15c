#include <math.h>

#include "analysis/stat.h"
#include "capture/counter_set.h"
#include "unit.h"

static struct stat_figure second_figure(const char *names, uint64_t running_ns)
{
	AUTO(takt_events_free) struct takt_events events = { 0 };
	assert_int_equal(takt_events_parse(&events, names), 0);
	AUTO(stat_free) struct stat_table table = { 0 };
	stat_init(&table, &events, NULL);
	const struct count counts[] = { { COUNT_VALID, 500, 1000, 100, running_ns },
					{ COUNT_VALID, 1250, 2500, 100, running_ns } };
	stat_add_run(&table, counts, 100);
	stat_derive(&table);
	return table.rows.items[1].figure;
}

TEST(ratios_need_the_same_time_and_privilege)
{
	assert_float_equal(second_figure("cycles,instructions", 100).value, 2.5, 1e-6);
	assert_float_equal(second_figure("{cycles,instructions}", 50).value, 2.5, 1e-6);
	assert_string_equal(second_figure("cycles,instructions", 50).unit, "G/sec");
	assert_string_equal(second_figure("cycles:u,instructions", 100).unit, "G/sec");
	assert_float_equal(second_figure("LLC-loads,LLC-load-misses", 100).value, 250, 1e-6);
	assert_float_equal(second_figure("branches,cycles", 50).value, 25, 1e-6);
}

TEST(spread_is_the_standard_error)
{
	struct stat_mean mean = { 0 };
	stat_mean_add(&mean, 90);
	assert_true(isnan(stat_mean_spread(&mean)));
	stat_mean_add(&mean, 110);
	assert_int_equal(stat_mean_rounded(&mean), 100);
	assert_float_equal(stat_mean_spread(&mean), 0.1, 1e-6);
}

/* A task ran for 100 ns: 30 on one kind of core, and 70 on the other. */
static struct count hybrid_sum(size_t kinds, uint64_t first_running_ns)
{
	struct takt_event event = { 0 };
	enum count_state state = COUNT_VALID;
	struct counter counters[] = { { .residence = 0, .now = { 600, 100, first_running_ns } },
				      { .residence = 1, .now = { 70, 100, 70 } } };
	struct counter stays[] = { { .residence = 0, .now = { 0, 100, 30 } },
				   { .residence = 1, .now = { 0, 100, 70 } } };
	struct counter_set set = { { &event, 1 }, &state, { counters, kinds }, { stays, 2 }, 2 };
	struct count count;
	counter_set_sum(&set, false, 1, &count);
	return count;
}

TEST(only_multiplexing_scales_on_a_hybrid_cpu)
{
	assert_int_equal(hybrid_sum(1, 30).value, 600);
	assert_int_equal(hybrid_sum(2, 30).value, 670);
	assert_int_equal(hybrid_sum(2, 15).value, 1270);
	assert_int_equal(hybrid_sum(1, 0).state, COUNT_NOT_COUNTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ratios_need_the_same_time_and_privilege),
		cmocka_unit_test(spread_is_the_standard_error),
		cmocka_unit_test(only_multiplexing_scales_on_a_hybrid_cpu),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
