#include "analysis/diff_names.h"
#include "analysis/diff_noise.h"
#include "unit.h"

TEST(clone_marks_go_and_other_dots_stay)
{
	static const char *const cases[][2] = {
		{ "f.isra.0", "f" },
		{ "f.constprop.0.isra.0.cold", "f" },
		{ "f.__uniq.123.llvm.45", "f" },
		{ "f.part.0@plt", "f@plt" },
		{ "f.lto_priv.1", "f" },
		{ "main.partition", "main.partition" },
		{ "pkg.cold.Start", "pkg.cold.Start" },
		{ ".cold", ".cold" },
		{ "", "" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(buffer_free) struct buffer name = { 0 };
		buffer_add_text(&name, cases[i][0]);
		name_drop_clone_marks(&name);
		assert_string_equal(buffer_string(&name), cases[i][1]);
	}
}

enum {
	ROWS = 100,
	TRIALS = 300
};

/* Shares fall steeply, so that many rows get few samples or none. */
static void draw(uint64_t *seed, unsigned samples, uint64_t spread, struct diff_amount *total,
		 struct diff_amount (*rows)[SIDES], int side)
{
	for (unsigned i = 0; i < samples; i++) {
		uint64_t period = 100000000 / samples;
		if (spread)
			period =
				random_below(seed, spread) ? period / 2 : period * (spread + 1) / 2;
		struct diff_amount sample = { 1, period, (double)period * (double)period };
		size_t row =
			random_below(seed, 1 + random_below(seed, 1 + random_below(seed, ROWS)));
		diff_amount_add(&rows[row][side], sample);
		diff_amount_add(total, sample);
	}
}

TEST(one_distribution_is_rarely_marked)
{
	static const unsigned plans[][3] = {
		{ 2000, 2000, 0 },  { 200, 5000, 0 }, { 20, 20, 0 },
		{ 2000, 2000, 20 }, { 500, 4000, 5 },
	};
	uint64_t seed = 7;
	for (size_t plan = 0; plan < COUNT_OF(plans); plan++) {
		unsigned marked = 0;
		for (unsigned trial = 0; trial < TRIALS; trial++) {
			struct sampling_noise noise[SIDES] = { 0 };
			struct diff_amount rows[ROWS][SIDES] = { 0 };
			FOR_EACH_SIDE(side)
				draw(&seed, plans[plan][side], plans[plan][2], &noise[side].total,
				     rows, side);
			bool any = false;
			for (size_t row = 0; row < ROWS; row++)
				any |= diff_judge(noise, rows[row], ROWS, trial % 2) !=
				       VERDICT_NOISE;
			marked += any;
		}
		assert_in_range(marked, 0, TRIALS / 20 - 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(clone_marks_go_and_other_dots_stay),
		cmocka_unit_test(one_distribution_is_rarely_marked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
