#include <errno.h>

#include "lib/events.h"
#include "unit.h"

TEST(names_give_the_kernels_encodings)
{
	static const struct {
		const char *text;
		uint32_t type;
		uint64_t config;
	} cases[] = {
		{ "cpu-cycles", 0, 0 },
		{ " Branch-Misses ", 0, 5 },
		{ "cs", 1, 3 },
		{ "L1-dcache-load-misses", 3, 0x10000 },
		{ "dTLB-stores", 3, 0x103 },
		{ "branch-load-misses", 3, 0x10005 },
		{ "r1a8", 4, 0x1a8 },
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		struct takt_events events = { 0 };
		assert_int_equal(takt_events_parse(&events, cases[i].text), 0);
		assert_int_equal(events.items[0].attr.type, cases[i].type);
		assert_int_equal(events.items[0].attr.config, cases[i].config);
		takt_events_free(&events);
	}
}

TEST(groups_share_their_modifiers)
{
	struct takt_events events = { 0 };
	assert_int_equal(takt_events_parse(&events, "faults, {cycles:pp,instructions}:uD"), 0);
	assert_int_equal(events.count, 3);
	const struct takt_event *event = events.items;
	assert_false(event[0].attr.exclude_kernel);
	assert_string_equal(event[1].name, "cycles:ppuD");
	assert_int_equal(event[1].attr.precise_ip, 2);
	assert_true(event[1].attr.pinned && !event[2].attr.pinned);
	assert_true(event[2].attr.exclude_kernel && !event[2].attr.exclude_user);
	assert_int_equal(event[2].leader, 1);
	takt_events_free(&events);
}

TEST(mistakes_leave_the_list_alone)
{
	static const char *const wrong[] = { "", "cs,", "{cs", "cs}", "{{cs}}", "cs:z", "cs:pppp" };
	struct takt_events events = { 0 };
	for (size_t i = 0; i < sizeof(wrong) / sizeof(wrong[0]); i++)
		assert_int_equal(takt_events_parse(&events, wrong[i]), -EINVAL);
	assert_int_equal(takt_events_parse(&events, "cs,rxyz"), -ENOENT);
	assert_int_equal(events.count, 0);
	takt_events_free(&events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_the_kernels_encodings),
		cmocka_unit_test(groups_share_their_modifiers),
		cmocka_unit_test(mistakes_leave_the_list_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
