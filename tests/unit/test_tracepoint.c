#include "unit.h"

#include <stdio.h>

#include "perfdata/tracepoint_print.h"

#define FIELDS                                                                   \
	"name: probe\nID: 7\nformat:\n"                                          \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" \
	"\tfield:int small;\toffset:4;\tsize:4;\tsigned:1;\n"                    \
	"\tfield:unsigned long big;\toffset:8;\tsize:8;\tsigned:0;\n"            \
	"\tfield:char comm[4];\toffset:16;\tsize:4;\tsigned:0;\n"                \
	"\tfield:__data_loc char[] path;\toffset:20;\tsize:4;\tsigned:0;\n"      \
	"\tfield:__u8 ip[4];\toffset:24;\tsize:4;\tsigned:0;\n\nprint fmt: "
#define PLAIN "small=-5 big=4660 comm=full path=/a ip={0xa,0x0,0x0,0x1}"

static const struct record {
	uint32_t common;
	int32_t small;
	uint64_t big;
	char comm[4];
	uint32_t path;
	uint8_t ip[4];
	char text[4];
} record = { 7, -5, 0x1234, { 'f', 'u', 'l', 'l' }, 3 << 16 | 28, { 10, 0, 0, 1 }, "/a" };

static void add_sized(struct buffer *out, const char *text, size_t size_of_size)
{
	uint64_t wide = strlen(text);
	uint32_t narrow = wide;
	buffer_add(out, size_of_size == 8 ? (void *)&wide : &narrow, size_of_size);
	buffer_add_text(out, text);
}

static struct buffer tracing_data(const char *print_format)
{
	static const char start[] = "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0"
				    "header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0"
				    "\0\0\0\0\1\0\0\0test\0\1\0\0\0";
	struct buffer out = { 0 };
	AUTO_FREE char *format = xasprintf(FIELDS "%s\n", print_format);
	buffer_add(&out, start, sizeof(start) - 1);
	add_sized(&out, format, 8);
	add_sized(&out, "", 4);
	add_sized(&out, "0x1234 : \"constant\"\n", 4);
	return out;
}

static bool name_all(UNUSED void *context, struct buffer *out, UNUSED uint64_t address,
		     bool with_offset)
{
	buffer_add_text(out, with_offset ? "function+0x4" : "function");
	return true;
}

/* NULL if the format did not load. */
static char *print(struct buffer data, const void *raw, size_t size)
{
	struct event event = { .attr = { .type = PERF_TYPE_TRACEPOINT, .config = 7 }, .name = "t" };
	struct recording recording = { .events = { &event, 1, 1 }, .tracing_data = data };
	AUTO(tracepoints_free) struct tracepoints tracepoints;
	struct error *error = tracepoints_load(&tracepoints, &recording);
	const struct tracepoint *tracepoint = tracepoints_find(&tracepoints, &event);
	assert_true(!error != !tracepoint);
	error_free(error);
	if (!tracepoint)
		return NULL;
	struct trace_printer *printer = trace_printer_new(&tracepoints, tracepoint);
	AUTO_FREE void *exact = memcpy(xmalloc(size), raw, size);
	struct buffer out = { 0 };
	trace_printer_add(printer, &out, (struct raw_bytes){ exact, size },
			  &(struct kernel_namer){ name_all });
	trace_printer_free(printer);
	return buffer_string(&out);
}

static void expect_for(const void *raw, size_t size, const char *format, const char *expected)
{
	AUTO(buffer_free) struct buffer data = tracing_data(format);
	AUTO_FREE char *text = print(data, raw, size);
	assert_non_null(text);
	assert_string_equal(text, expected);
}

static void expect(const char *format, const char *expected)
{
	expect_for(&record, sizeof(record), format, expected);
}

/* The compiler and libc are the truth. */
#define REC (&record)
#define EXPECT_AS_C(...)                                           \
	do {                                                       \
		AUTO_FREE char *expected = xasprintf(__VA_ARGS__); \
		expect(#__VA_ARGS__, expected);                    \
	} while (0)

TEST(integers_print_as_in_c)
{
	EXPECT_AS_C("%d %u %x %hhu %hd", REC->small, REC->small, REC->small, REC->ip[0],
		    (short)70000);
	EXPECT_AS_C("[%5d|%-5d|%05d|%.3d|%+d]", REC->small, REC->small, REC->small, REC->small, 1);
	EXPECT_AS_C("%#x %#010x %#x %#o %X 100%%", 255, 255, 0, 8, 0xabc);
	EXPECT_AS_C("%*d %.*s %-6s| %c", 4, 1, 2, REC->comm, "ab", REC->small < 0 ? 'n' : 'p');
}

TEST(arithmetic_follows_c)
{
	EXPECT_AS_C("%d %d %d", REC->small / 2, REC->small % 3, REC->small >> 1);
	EXPECT_AS_C("%u %d", (unsigned int)REC->small >> 20, 1 + 2 * 3 - (4 << 1) - -REC->small);
	EXPECT_AS_C("%d %d %d", !REC->big, ~REC->small & 0xf, REC->big > 1 && REC->small != 0);
	EXPECT_AS_C("%lld %llx", (long long)REC->small, (unsigned long long)REC->big << 40 | 1U);
	EXPECT_AS_C("%s", REC->ip[1] ? "a" : REC->ip[REC->ip[3] + 2] ? "b" : "c");
}

TEST(kernel_helpers_are_understood)
{
	expect("\"%s %s\", __get_str(path), REC->comm", "/a full");
	expect("\"%s\", __print_flags(REC->big, \"|\", { 4, \"A\" }, { 1, \"B\" }, { 3 << 4, \"C\" "
	       "})",
	       "A|C|0x1200");
	expect("\"%s\", __print_symbolic(REC->small, { ENUM, \"A\" }, { -5, \"B\" }, { })", "B");
	expect("\"%s\", __print_symbolic(REC->big, { 1, \"A\" })", "0x1234");
	expect("\"%s %s\", __print_hex(REC->ip, 99), __print_array(REC->ip, 2, sizeof(u8))",
	       "0a 00 00 01 {0xa,0x0}");
	expect("\"%pI4 %ps %pS %p %s\", REC->ip, (void *)REC->big, REC->big, REC->big, REC->big",
	       "10.0.0.1 function function+0x4 0x1234 constant");
}

TEST(what_cannot_be_compiled_hides_no_field)
{
	expect("\"%lu %p\", REC->big, kernel_variable + REC->big", "4660 ?");
	expect("\"%d\", kernel_function(REC->big)", PLAIN);
	expect("\"%d %d\", 1", PLAIN);
	expect("\"%n\", REC->big", PLAIN);
	expect("\"%d\", 1 / (REC->small + 5)", PLAIN);
	expect("\"%d\", REC->ip[4]", PLAIN);
	expect("", PLAIN);
}

TEST(deep_nesting_is_refused)
{
	AUTO(buffer_free) struct buffer format = { 0 };
	buffer_add_text(&format, "\"%d\", ");
	buffer_repeat(&format, '(', 100000);
	buffer_add_text(&format, "REC->small");
	buffer_repeat(&format, ')', 100000);
	expect(buffer_string(&format), PLAIN);
}

TEST(short_records_and_control_characters_are_shown_as_such)
{
	expect_for(&record, 8, "\"%lu\", REC->big", "small=-5 big=? comm=? path=? ip=?");
	struct record odd = record;
	memcpy(odd.comm, "\033\n\177\377", sizeof(odd.comm));
	expect_for(&odd, sizeof(odd), "\"%s\", REC->comm", "\\x1b\\x0a\\x7f\\xff");
}

TEST(damaged_data_gives_one_line_or_an_error)
{
	static const char alphabet[] = "\0\n\t \"'%*()[]{},;:?-019azpsd_\\\377";
	uint64_t seed = 1;
	unsigned printed = 0;
	for (int round = 0; round < 3000; round++) {
		AUTO(buffer_free)
		struct buffer data = tracing_data(
			"\"%s %*d %pI4 %s %s\", __get_str(path), REC->ip[1], (u8)REC->small / 2, "
			"REC->ip, REC->big ? __print_flags(REC->big, \"|\", { 4, \"A\" }) : \"\", "
			"__print_hex(REC->ip, REC->small)");
		for (uint64_t left = 1 + random_below(&seed, 3); left; left--)
			data.data[random_below(&seed, data.size)] =
				alphabet[random_below(&seed, sizeof(alphabet))];
		if (round % 16 == 0)
			data.size = random_below(&seed, data.size);
		struct record raw = record;
		((uint8_t *)&raw)[random_below(&seed, sizeof(raw))] = random_u64(&seed);
		AUTO_FREE char *text = print(data, &raw, sizeof(raw) - round % 4 * round % 9);
		printed += text != NULL;
		assert_true(!text || !strpbrk(text, "\n\033"));
	}
	assert_in_range(printed, 300, 2700);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_print_as_in_c),
		cmocka_unit_test(arithmetic_follows_c),
		cmocka_unit_test(kernel_helpers_are_understood),
		cmocka_unit_test(what_cannot_be_compiled_hides_no_field),
		cmocka_unit_test(deep_nesting_is_refused),
		cmocka_unit_test(short_records_and_control_characters_are_shown_as_such),
		cmocka_unit_test(damaged_data_gives_one_line_or_an_error),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
