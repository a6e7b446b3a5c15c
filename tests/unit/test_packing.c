#include "events/packing.h"
#include "unit.h"

enum {
	COUNTERS = 4,
	EVENTS = 10,
	ROUNDS = 500
};

/* Hall's theorem: no set of counters may be the only choice of more events than it has members. */
static bool can_be_counted(const event_set *group, unsigned available)
{
	for (uint32_t counters = 1; counters < 1U << COUNTERS; counters++) {
		int confined = 0;
		for (size_t i = 0; i < group->count; i++)
			confined += group->items[i]->counters &&
				    !(group->items[i]->counters & ~counters);
		if (confined > __builtin_popcount(counters))
			return false;
	}
	return group->count <= available;
}

static bool some_group_has(const struct packing *packing, const event_set *wanted)
{
	VEC_FOR_EACH(group, &packing->groups) {
		size_t held = 0;
		for (size_t i = 0; i < wanted->count; i++)
			held += event_set_has(group, wanted->items[i]);
		if (held == wanted->count)
			return true;
	}
	return false;
}

static void add_and_check(struct packing *packing, unsigned *seed)
{
	unsigned available = COUNTERS - packing->has_watchdog;
	event_set wanted = { 0 };
	for (int left = rand_r(seed) % 6; left >= 0; left--)
		event_set_add(&wanted, &packing->model->events[rand_r(seed) % EVENTS]);
	packing_add(packing, &wanted);
	assert_int_equal(some_group_has(packing, &wanted), can_be_counted(&wanted, available));
	for (size_t i = 0; i < wanted.count; i++)
		assert_true(some_group_has(packing, &(event_set){ &wanted.items[i], 1, 1 }));
	VEC_FOR_EACH(group, &packing->groups)
		assert_true(can_be_counted(group, available));
	free(wanted.items);
}

static void groups_fit_and_keep_together_what_can_be(UNUSED void **state)
{
	unsigned seed = 1;
	for (int round = 0; round < ROUNDS; round++) {
		struct takt_model_event events[EVENTS + 1] = { 0 };
		for (int i = 0; i < EVENTS; i++)
			events[i] = (struct takt_model_event){ "event", i,
							       rand_r(&seed) % (1U << COUNTERS) };
		struct takt_model model = { .cpus = &(struct takt_cpu_range){ TAKT_VENDOR_AMD },
					    .general_counters = COUNTERS,
					    .events = events };
		struct packing packing = { &model, .has_watchdog = round % 2 };
		for (int i = 0; i < 6; i++)
			add_and_check(&packing, &seed);
		packing_free(&packing);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_fit_and_keep_together_what_can_be),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
