#include <math.h>

#include "render/csv.h"
#include "render/json.h"
#include "render/table.h"
#include "render/units.h"
#include "render/window.h"
#include "unit.h"

static void expect(struct buffer *out, const char *text)
{
	assert_string_equal(buffer_string(out), text);
	buffer_free(out);
}

TEST(durations_round_to_three_digits)
{
	static const struct {
		uint64_t ns;
		const char *text;
	} cases[] = {
		{ 0, "0 ns" },
		{ 999, "999 ns" },
		{ 1000, "1.00 us" },
		{ 9994, "9.99 us" },
		{ 9995, "10.0 us" },
		{ 123449, "123 us" },
		{ 999500, "1.00 ms" },
		{ 33449999999, "33.4 s" },
		{ 1250400000000, "1250 s" },
		{ UINT64_MAX, "18446744074 s" },
	};
	struct buffer out = { 0 };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		units_add_duration(&out, cases[i].ns);
		expect(&out, cases[i].text);
	}
}

TEST(shares_and_counts)
{
	struct buffer out = { 0 };
	units_add_share(&out, 2, 3);
	expect(&out, "66.67%");
	units_add_share(&out, 1, 2000);
	expect(&out, "0.05%");
	units_add_share(&out, UINT64_MAX, UINT64_MAX);
	expect(&out, "100.00%");
	units_add_share(&out, 0, 0);
	expect(&out, "-");
	units_add_counted(&out, 1002003, "row");
	expect(&out, "1,002,003 rows");
	units_add_count(&out, UINT64_MAX);
	expect(&out, "18,446,744,073,709,551,615");
}

TEST(json_is_ascii_whatever_the_bytes)
{
	struct output out = { 0 };
	struct json json = { &out };
	json_begin_object(&json, NULL);
	json_text(&json, "a", "\"\\\n\xc3\xa9\xf0\x9f\x98\x80\xff");
	json_begin_array(&json, "b");
	json_signed(&json, NULL, INT64_MIN);
	json_fraction(&json, NULL, NAN);
	json_fraction(&json, NULL, 0.25);
	json_hex(&json, NULL, 31);
	json_end_array(&json);
	json_text(&json, "c", NULL);
	json_end_object(&json);
	expect(&out.text, "{\"a\":\"\\\"\\\\\\u000a\\u00e9\\ud83d\\ude00\\\\xff\","
			  "\"b\":[-9223372036854775808,null,0.25,\"0x1f\"],\"c\":null}\n");
}

TEST(csv_cells_are_never_formulas)
{
	static const char *const cells[] = { "=1+1", " @x", "a,\"b\"", NULL, "\t-1\n", "a;=b" };
	struct output out = { 0 };
	struct csv csv = { &out };
	for (size_t i = 0; i < COUNT_OF(cells); i++)
		csv_text(&csv, cells[i]);
	csv_end_line(&csv);
	expect(&out.text, "'=1+1,' @x,\"a,\"\"b\"\"\",,\\x09-1\\x0a,\"a;'=b\"\n");
}

static void write_cell(struct buffer *out, UNUSED const void *context, size_t row, int column)
{
	static const char *const cells[2][3] = { { "5", "\u65e5\u672c", "short" },
						 { "100", "abcde", "a_very_long_name" } };
	buffer_add_text(out, cells[row][column]);
}

static void expect_table(unsigned max_width, const char *text)
{
	AUTO(table_free) struct table table = { .row_count = 2, write_cell, NULL, max_width };
	table_add_number_column(&table, "N", 0);
	table_add_text_column(&table, "A", 1);
	table_add_text_column(&table, "B", 2);
	table_measure(&table);
	struct buffer out = { 0 };
	table_write_titles(&table, &out);
	table_write_row(&table, 0, &out);
	table_write_row(&table, 1, &out);
	expect(&out, text);
}

TEST(tables_align_wide_characters_and_fit_the_window)
{
	expect_table(0, "  N  A      B\n  5  \u65e5\u672c   short\n100  abcde  a_very_long_name\n");
	expect_table(21, "  N  A      B\n  5  \u65e5\u672c   short\n100  abcde  a_very...\n");
}

TEST(text_is_cut_between_characters_and_wrapped_between_words)
{
	struct buffer out = { 0 };
	buffer_add_text(&out, "\u65e5\u672c\u65e5\u672c");
	assert_int_equal(window_cut_text(&out, 0, 6), 5);
	expect(&out, "\u65e5...");
	buffer_add_text(&out, "one two three four\n");
	window_wrap_text(&out, 0, 7);
	expect(&out, "one two\nthree\nfour\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_round_to_three_digits),
		cmocka_unit_test(shares_and_counts),
		cmocka_unit_test(json_is_ascii_whatever_the_bytes),
		cmocka_unit_test(csv_cells_are_never_formulas),
		cmocka_unit_test(tables_align_wide_characters_and_fit_the_window),
		cmocka_unit_test(text_is_cut_between_characters_and_wrapped_between_words),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
