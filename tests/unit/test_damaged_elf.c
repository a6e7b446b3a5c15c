/* Damage that fuzzing showed to matter, done to a copy of this very program. */
#include "unit.h"

#include <sys/mman.h>

#include "base/file.h"
#include "binary/unwind_rules.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unwind_tables_are_found_without_their_section),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
