#include "base/buffer.h"
#include "events/counter_csv.h"
#include "unit.h"

/* Checks the counts, each as pmu/name/modifiers=value@share, or else the start of the error. */
static void expect(const char *text, const char *expected)
{
	AUTO(counter_csv_free) struct counter_csv csv;
	AUTO(buffer_free) struct buffer got = { 0 };
	struct error *error = counter_csv_parse(&csv, text, strlen(text));
	if (error)
		buffer_format(&got, "%.*s", (int)strlen(expected), error->message);
	error_free(error);
	VEC_FOR_EACH(count, &csv.counts) {
		buffer_format(&got, "%s/%s/%s=", count->pmu, count->name, count->modifiers);
		if (count->state == CSV_COUNTED)
			buffer_format(&got, "%.10g@%g ", count->value, count->running_share);
		else
			buffer_add_text(&got, count->state == CSV_UNSUPPORTED ? "unsupported "
									      : "uncounted ");
	}
	assert_string_equal(buffer_string(&got), expected);
}

TEST(every_way_of_saving_gives_the_same_counts)
{
	const char *files[] = {
		"1234567,,A.B,900,50.00,,\n<not counted>,,c:u,0,0.00,,\n",
		"\xef\xbb\xbfMy 2 runs, on the big box\r\n\r\n# "
		"started\r\n1234567;;A.B;900;50,00;;\r\n;;;;\r\n<not counted>;;c:u;0;0,00",
		"\"1,234,567\",\"\",\"A.B\",\"900\",\"50.00\"\r\"<not "
		"counted>\",\"\",\"c:u\",0,0\r",
		"1.234.567\t\tA.B\t1.20%\t900\t50.00\n<NOT COUNTED>\t\tc:u\t0.00%\t0\t0.00\n",
		"1 234 567;;A.B;9 000;50,00\n<not counted>;;c:u;0;0,00\n",
		"1\u202f234\u202f567;;A.B;9\u00a0000;50,00\n<not counted>;;c:u;0;0,00\n",
		"1234567  A.B 900 50.00\n<not counted>  c:u 0 0.00\n",
		"1234567, , A.B, 900, 50.00\n,,,,,0.5,insn per cycle\n<not counted>, , c:u, 0, "
		"0.00\n",
	};
	for (size_t i = 0; i < COUNT_OF(files); i++)
		expect(files[i], "/A.B/=1234567@0.5 /c/u=uncounted ");
}

TEST(names_lose_their_pmu_and_modifiers)
{
	expect("1,,cpu_core/slots/u,9,100\n2,,cpu/event=1,umask=2/,9,100\n3,,x:k "
	       "[cpu_atom],9,100\n<not "
	       "supported>,,sched:sched_switch,0,100\n0,76,msec,task-clock,9,100,00\n",
	       "cpu_core/slots/u=1@1 cpu/event=1,umask=2/=2@1 cpu_atom/x/k=3@1 "
	       "/sched:sched_switch/=unsupported /task-clock/=0.76@1 ");
}

TEST(intervals_and_places_add_up_but_groups_do_not)
{
	expect(" 1.001,S0,2,10,,a,9,100\n 1.001,S0,2,1,,a,9,100\n 1.001,S1,2,20,,a,9,100\n "
	       "1.001,S1,2,2,,a,9,100\n"
	       " 2.002,S0,2,<not counted>,,a,0,100\n 2.002,S0,2,3,,a,9,100\n "
	       "2.002,S1,2,40,,a,9,100\n 2.002,S1,2,4,,a,9,100\n"
	       " 3.003,S0,2,999,,a,9,100\n summary,S0,2,70,,a,9,100\n",
	       "/a/=70@1 /a/=10@1 ");
}

TEST(an_interval_that_an_event_missed_is_made_up_for)
{
	expect("1.0,10,,a,9,50.00\n2.0,<not counted>,,a,0,0.00\n", "/a/=20@0.25 ");
}

TEST(what_cannot_be_read_is_named)
{
	expect("", "it holds no counts");
	expect("1.23E+10,,a,9,100\n", "the count of a is '1.23E+10'");
	expect(" Performance counter stats for 'x':\n 12 msec task-clock\n", "it is perf's table");
}

TEST(scrambled_files_give_counts_or_an_error)
{
	const char original[] =
		" 1.001,CPU0,\"1,000\",,cpu/a=1,b/u,0.1%,9,100.00\n1,5,msec,b:k [c],9,1\n";
	uint64_t seed = 9;
	for (int round = 0; round < 5000; round++) {
		char text[sizeof(original)];
		memcpy(text, original, sizeof(text));
		for (int change = 0; change < 4; change++)
			text[random_below(&seed, sizeof(text) - 1)] =
				original[random_below(&seed, sizeof(text) - 1)];
		AUTO(counter_csv_free) struct counter_csv csv;
		struct error *error = counter_csv_parse(&csv, text, sizeof(text) - 1);
		assert_true(!error != !csv.counts.count);
		VEC_FOR_EACH(count, &csv.counts)
			assert_true(count->value >= 0 && count->running_share <= 1);
		error_free(error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_of_saving_gives_the_same_counts),
		cmocka_unit_test(names_lose_their_pmu_and_modifiers),
		cmocka_unit_test(intervals_and_places_add_up_but_groups_do_not),
		cmocka_unit_test(an_interval_that_an_event_missed_is_made_up_for),
		cmocka_unit_test(what_cannot_be_read_is_named),
		cmocka_unit_test(scrambled_files_give_counts_or_an_error),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
