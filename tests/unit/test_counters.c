/* The read loop against simulated pages and registers, and the grouping of events. */
#include <fcntl.h>

#include "unit.h"

static uint64_t simulated_rdpmc(uint32_t number);
#define ARCH_RDPMC simulated_rdpmc
#include "lib/counters_reader.c" /* NOLINT(bugprone-suspicious-include): with that register */

enum {
	WIDTH = 48,
	SMALL_CORE = 10
};

static const uint64_t mask = (UINT64_C(1) << WIDTH) - 1;
static struct perf_event_mmap_page pages[2];
static uint64_t registers[4];
static uint64_t truth;
static uint64_t seed = 1;
static bool is_preemptible;

/* As the kernel does on a switch or an overflow: another register, counting up to zero. */
static void reschedule(void)
{
	struct perf_event_mmap_page *page = &pages[random_below(&seed, 2)];
	struct perf_event_mmap_page *other = page == pages ? page + 1 : pages;
	uint64_t left = 1 + random_below(&seed, random_below(&seed, 2) ? 1000 : mask / 2);
	uint32_t number = random_below(&seed, 4);
	memset(registers, 0x5a, sizeof(registers));
	registers[number] = -left & mask;
	other->index = 0;
	other->offset = (int64_t)(truth / 3);
	page->index = number + 1;
	page->offset = (int64_t)(truth - truth / 3 + left);
	page->lock += 2;
	other->lock += 2;
}

static uint64_t simulated_rdpmc(uint32_t number)
{
	if (is_preemptible && random_below(&seed, 20) == 0)
		reschedule();
	return registers[number];
}

static struct counters_plan arranged(struct takt_event *events, size_t count, size_t kind_count)
{
	const uint32_t kinds[] = { PERF_TYPE_RAW, SMALL_CORE };
	struct counters_plan plan = { .events = events, .event_count = count };
	assert_int_equal(
		takt_plan_arrange(&plan, &(struct counters_cpu){ kinds, kind_count, true }), 0);
	return plan;
}

TEST(totals_survive_switches_wrap_and_migration_until_the_hardware_is_lost)
{
#ifndef __x86_64__
	(void)simulated_rdpmc;
	skip();
#endif
	struct takt_event event = { .name = "cycles" };
	struct counters_plan plan = arranged(&event, 1, 2);
	int at_end = open("/dev/null", O_RDONLY); /* reads as a group that was thrown off does */
	struct counters_source sources[] = { { at_end, 0, pages }, { at_end, 0, pages + 1 } };
	struct takt_reading scratch;
	struct counters_cache *cache = test_calloc(1, sizeof(*cache) + sizeof(*cache->slots));
	struct counters_reader reader = { &plan, sources, 2, &scratch, cache };
	pages[0] = pages[1] =
		(struct perf_event_mmap_page){ .cap_user_rdpmc = 1, .pmc_width = WIDTH };
	reschedule();
	is_preemptible = true;
	uint64_t value = 0;
	int cached = 0;
	for (int i = 0; i < 5000; i++) {
		uint64_t step = random_below(&seed, 500);
		uint64_t *live = &registers[pages[0].index + pages[1].index - 1];
		truth += step;
		*live = (*live + step) & mask;
		if (cache_read(cache->slots, &plan, &value))
			cached++;
		else
			assert_int_equal(takt_reader_read(&reader, &plan, &value, NULL), 0);
		assert_int_equal(value, truth);
	}
	assert_in_range(cached, 4000, 4999);

	/* The thread has spent time on the other kind of core, where it counted nothing. */
	pages[0].time_enabled = pages[1].time_enabled = 1000;
	reschedule();
	for (int i = 0; i < 2; i++) {
		assert_false(cache_read(cache->slots, &plan, &value));
		assert_int_equal(takt_reader_read(&reader, &plan, &value, NULL), -EBUSY);
	}
	close(at_end);
	test_free(cache);
	free(plan.members);
}

TEST(a_hybrid_cpu_gets_a_group_for_each_kind_and_one_for_software)
{
	struct takt_event events[] = {
		{ .name = "cpu-clock", .attr.type = PERF_TYPE_SOFTWARE },
		{ .name = "mine", .attr = { .type = PERF_TYPE_RAW, .config = 0xc0 } },
		{ .name = "r1", .pmu = "cpu_core", .attr = { .type = PERF_TYPE_RAW, .config = 1 } },
	};
	struct counters_plan plan = arranged(events, 3, 2);
	const size_t expected[][3] = { { 0, 0, PERF_TYPE_SOFTWARE },
				       { 1, 1, PERF_TYPE_RAW },
				       { 2, 1, PERF_TYPE_RAW },
				       { 1, 3, SMALL_CORE } };
	assert_int_equal(plan.member_count, 4);
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(plan.members[i].event, expected[i][0]);
		assert_int_equal(plan.members[i].leader, expected[i][1]);
		assert_int_equal(plan.members[i].attr.type, expected[i][2]);
	}
	free(plan.members);
}

TEST(a_name_on_each_kind_of_core_gives_one_value_and_on_some_is_refused)
{
	struct takt_event events[] = {
		{ .pmu = "cpu_atom",
		  .on_core_pmu = true,
		  .typed_length = 9,
		  .attr.type = SMALL_CORE },
		{ .pmu = "cpu_core",
		  .on_core_pmu = true,
		  .typed_length = 9,
		  .attr.type = PERF_TYPE_RAW },
		{ .name = "cs",
		  .typed_at = 10,
		  .typed_length = 2,
		  .attr.type = PERF_TYPE_SOFTWARE },
	};
	struct counters_plan plan = { .events = events, .event_count = 1 };
	assert_int_equal(takt_plan_join(&plan, "mem-loads", 2), -ENOENT);
	assert_int_equal(takt_plan_join(&plan, "cpu_atom/mem-loads/", 2), 0);
	plan.event_count = 3;
	assert_int_equal(takt_plan_join(&plan, "mem-loads,cs", 2), 0);
	plan = arranged(events, 3, 2);
	assert_int_equal(plan.event_count, 2);
	assert_string_equal(events[0].name, "mem-loads");
	assert_string_equal(events[1].name, "cs");
	assert_int_equal(plan.member_count, 3);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(plan.members[i].event, !plan.members[i].is_core);
	free(plan.members);
}

TEST(an_event_of_a_whole_chip_is_refused)
{
	struct takt_event event = { .name = "power/energy-pkg/", .has_cpumask = true };
	struct counters_plan plan;
	assert_int_equal(takt_plan_make(&plan, &event, 1, NULL, false), -EINVAL);
	assert_non_null(strstr(takt_last_error(), "whole chip"));
	takt_plan_free(&plan);
}

TEST(slots_lead_top_down_events)
{
	struct takt_event events[] = { { .name = "cycles" },
				       { .attr = { .type = PERF_TYPE_RAW, .config = 0x8100 } } };
	struct counters_plan plan = arranged(events, 2, 1);
	assert_int_equal(plan.way, TAKT_COUNTERS_TOP_DOWN);
	assert_int_equal(plan.member_count, 3);
	assert_int_equal(plan.members[0].attr.config, 0x400);
	assert_true(plan.members[0].is_hidden);
	assert_int_equal(plan.members[2].leader, 0);
	free(plan.members);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			totals_survive_switches_wrap_and_migration_until_the_hardware_is_lost),
		cmocka_unit_test(a_hybrid_cpu_gets_a_group_for_each_kind_and_one_for_software),
		cmocka_unit_test(
			a_name_on_each_kind_of_core_gives_one_value_and_on_some_is_refused),
		cmocka_unit_test(an_event_of_a_whole_chip_is_refused),
		cmocka_unit_test(slots_lead_top_down_events),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
