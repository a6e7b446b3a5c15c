#include <math.h>

#include "base/buffer.h"
#include "events/formula.h"
#include "unit.h"

static double lookup(void *context, const char *name)
{
	buffer_format(context, "%s ", name);
	return strcmp(name, "A.ONE") == 0 ? 1 : strcmp(name, "_four") == 0 ? 4 : NAN;
}

static void expect(const char *formula, double expected, const char *names)
{
	AUTO(buffer_free) struct buffer asked = { 0 };
	double value = 0;
	assert_null(formula_evaluate(formula, lookup, &asked, &value));
	assert_true(isnan(expected) ? isnan(value) : value == expected);
	assert_string_equal(buffer_string(&asked), names);
}

TEST(arithmetic_binds_as_in_c)
{
	expect("10 - 2 - 3 * A.ONE / _four", 7.25, "A.ONE _four ");
	expect("(1 + 0.5) * max(2, min(_four, 3))", 4.5, "_four ");
}

TEST(only_the_branch_taken_is_needed)
{
	expect("if(A.ONE, _four, gone)", 4, "A.ONE _four ");
	expect("if(0, if(1, gone, gone), _four)", 4, "_four ");
	expect("if(gone, A.ONE, _four)", NAN, "gone A.ONE _four ");
}

TEST(a_missing_value_is_never_hidden)
{
	expect("max(0, gone)", NAN, "gone ");
	expect("min(gone, 1)", NAN, "gone ");
	expect("1 / 0", NAN, "");
}

TEST(malformed_formulas_are_refused)
{
	const char *wrong[] = { "", "1 +", "(1", "max(1)", "1 2", "1 ? 2" };
	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		double value;
		struct error *error = formula_evaluate(wrong[i], lookup, NULL, &value);
		assert_non_null(error);
		error_free(error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_binds_as_in_c),
		cmocka_unit_test(only_the_branch_taken_is_needed),
		cmocka_unit_test(a_missing_value_is_never_hidden),
		cmocka_unit_test(malformed_formulas_are_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
