/* Inputs that fuzzing showed to matter, each cut down to its cause. */
#include "unit.h"

#include <dwarf.h>
#include <sys/mman.h>

#include "base/file.h"
#include "binary/unwind_rules.h"
#include "perfdata/recording.h"

static struct buffer own_program(void)
{
	struct buffer bytes = { 0 };
	assert_true(file_read("/proc/self/exe", SIZE_MAX / 2, &bytes));
	return bytes;
}

static int open_copy(void *context, UNUSED const struct binary_ref *ref)
{
	const struct buffer *bytes = context;
	int fd = memfd_create("program", 0);
	assert_true(file_write_all(fd, bytes->data, bytes->size));
	return fd;
}

static size_t count_call_rules(struct buffer *program)
{
	struct binary_set *set =
		binary_set_new(&(struct binary_options){ .files = { open_copy, program } });
	struct binary *binary = binary_set_add(set, &(struct binary_ref){ BINARY_FILE, "/absent" });
	size_t count = 0;
	for (uint64_t offset = 0; offset < program->size; offset += 997)
		count += binary_find_unwind_rule(binary, offset)->kind == RULE_CALL;
	binary_set_free(set);
	return count;
}

/* Under AddressSanitizer this also shows that libelf leaks nothing. */
TEST(unwind_tables_are_found_without_their_section)
{
	AUTO(buffer_free) struct buffer program = own_program();
	size_t expected = count_call_rules(&program);
	assert_true(expected > 0);
	const char name[] = ".eh_frame";
	for (char *at; (at = memmem(program.data, program.size, name, sizeof(name)));)
		*at = '_';
	assert_int_equal(count_call_rules(&program), expected);
}

/* Its unwind table has room for the instructions that a test writes over the nops. */
#define MARK "\x2e\xb5\xc3\xd7\x19"
__asm__(".pushsection .text\n"
	".cfi_startproc\n"
	".cfi_escape 0x2e, 0xb5, 0xc3, 0xd7, 0x19\n"
	".rept 300\n .cfi_escape 0\n .endr\n"
	".cfi_escape 0x2e, 0\n"
	"nop\n"
	".cfi_endproc\n"
	".popsection\n");

TEST(an_unwind_table_that_would_cost_gigabytes_is_not_used)
{
	AUTO(buffer_free) struct buffer program = own_program();
	const char nops[sizeof(MARK) + 290] = MARK;
	char *room = program.data;
	char *last = program.data + program.size - sizeof(nops) - 10;
	/* The program may hold this array too. Only in the table does an instruction follow. */
	while (room < last &&
	       (memcmp(room, nops, sizeof(nops)) != 0 || room[strlen(MARK) + 300] != MARK[0]))
		room++;
	assert_true(room < last);
	size_t expected = count_call_rules(&program);
	assert_true(expected > 0);

	memcpy(room, (const char[]){ DW_CFA_undefined, '\xff', '\x07', 0, 0 }, 5);
	assert_int_equal(count_call_rules(&program), expected);
	memcpy(room, (const char[]){ DW_CFA_undefined, '\xff', '\xff', '\xff', '\x3f' }, 5);
	size_t without_table = count_call_rules(&program);
	assert_true(without_table < expected);
	memset(room, DW_CFA_remember_state, 300);
	assert_int_equal(count_call_rules(&program), without_table);
}

/* A recording of three events and this feature section: a count, then name, leader and size. */
static void expect_leaders(const uint32_t groups[6], const uint32_t expected[3])
{
	AUTO(buffer_free) struct buffer data = { 0 };
	buffer_add_text(&data, PERFDATA_MAGIC);
	buffer_add(&data, &(uint64_t){ PIPE_HEADER_SIZE }, 8);
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_type = PERF_SAMPLE_ID };
	for (int i = 0; i < 3; i++) {
		buffer_add(&data, &(struct perf_event_header){ RECORD_ATTR, 0, 8 + sizeof(attr) },
			   8);
		buffer_add(&data, &attr, sizeof(attr));
	}
	buffer_add(&data, &(struct perf_event_header){ RECORD_FEATURE, 0, 40 }, 8);
	buffer_add(&data, &(uint64_t){ FEATURE_GROUPS }, 8);
	buffer_add(&data, groups, 24);

	AUTO_CLOSE int fd = open_copy(&data, NULL);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct recording *recording;
	assert_null(recording_open(&recording, path, NULL, NULL));
	for (int i = 0; i < 3; i++)
		assert_int_equal(recording->events.items[i].leader, expected[i]);
	recording_close(recording);
}

TEST(a_group_has_the_members_that_it_counts)
{
	expect_leaders((uint32_t[]){ 1, 0, 0, 2, 0, 0 }, (uint32_t[]){ 0, 0, 2 });
	expect_leaders((uint32_t[]){ 1, 0, 0, 2, 9999, 0 }, (uint32_t[]){ 0, 0, 2 });
	expect_leaders((uint32_t[]){ 1, 0, 1, 9999, 0, 0 }, (uint32_t[]){ 0, 1, 1 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unwind_tables_are_found_without_their_section),
		cmocka_unit_test(an_unwind_table_that_would_cost_gigabytes_is_not_used),
		cmocka_unit_test(a_group_has_the_members_that_it_counts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
