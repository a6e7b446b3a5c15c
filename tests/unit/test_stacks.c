#include "profile/entries.h"
#include "unit.h"

enum {
	FRAMES = 3,
	MAX_DEPTH = 6,
	/* A stack as a number: its frames, each plus 1, are the digits to this base. */
	BASE = FRAMES + 1,
	CODES = BASE * BASE * BASE * BASE * BASE * BASE,
};

static stack_id add_random(struct stack_table *table, uint64_t *seed, uint32_t *code)
{
	stack_id stack = EMPTY_STACK;
	*code = 0;
	for (uint64_t left = random_below(seed, MAX_DEPTH + 1); left; left--) {
		uint32_t frame = random_below(seed, FRAMES);
		stack = stack_table_push(table, stack, frame);
		*code = *code * BASE + frame + 1;
	}
	return stack;
}

static uint32_t code_of(const struct stack_table *table, stack_id stack, const uint32_t *frames)
{
	uint32_t code = 0;
	for (uint32_t unit = 1; stack; unit *= BASE) {
		struct stack_node node = stack_table_at(table, stack);
		assert_true(node.callers < stack);
		code += unit * ((frames ? frames[node.frame] : node.frame) + 1);
		stack = node.callers;
	}
	return code;
}

/* `known` has, for each code, its stack. */
static void check_unique(stack_id *known, uint32_t code, stack_id stack)
{
	assert_int_equal(known[code] ?: stack, stack);
	known[code] = stack;
}

TEST(equal_stacks_have_one_number_also_when_copied)
{
	static const uint32_t merged[FRAMES] = { 1, 0, 1 };
	for (uint64_t round = 0, seed = 1; round < 50; round++) {
		AUTO(stack_table_free) struct stack_table from = { 0 };
		AUTO(stack_table_free) struct stack_table to = { 0 };
		stack_id known_from[CODES] = { 0 };
		stack_id known_to[CODES] = { 0 };
		uint32_t code;
		for (uint64_t i = 0; i < 10 * round; i++) {
			stack_id stack = add_random(&from, &seed, &code);
			assert_int_equal(code_of(&from, stack, NULL), code);
			check_unique(known_from, code, stack);
			stack = add_random(&to, &seed, &code);
			check_unique(known_to, code, stack);
		}
		AUTO(stack_copier_free)
		struct stack_copier copier = stack_copier_start(&to, &from, merged);
		for (uint64_t i = 0; i < 10 * round; i++) {
			stack_id stack = random_below(&seed, stack_table_size(&from));
			stack_id copy = stack_copy(&copier, stack);
			assert_int_equal(code_of(&to, copy, NULL), code_of(&from, stack, merged));
			check_unique(known_to, code_of(&to, copy, NULL), copy);
		}
	}
}

TEST(like_entries_are_added_up)
{
	enum {
		KINDS = 4 * 4 * 4 * 4 * 4
	};
	uint64_t periods[KINDS] = { 0 };
	AUTO(entry_table_free) struct entry_table table = { 0 };
	uint64_t seed = 2;
	for (int i = 0; i < 3001; i++) {
		uint32_t kind = random_below(&seed, KINDS);
		uint64_t period = 1 + random_below(&seed, 9);
		periods[kind] += period;
		*entry_table_next(&table) = (struct profile_entry){
			kind % 4, kind / 4 % 4, kind / 16 % 4, kind / 64 % 4, kind / 256, 1, period
		};
	}
	entry_table_flush(&table);
	VEC_FOR_EACH(entry, &table.entries) {
		uint64_t kind = entry->leaf + 4 * entry->callers + 16 * entry->self +
				64 * entry->task + 256 * entry->offset;
		assert_int_equal(entry->period, periods[kind]);
		periods[kind] = 0;
	}
	for (size_t kind = 0; kind < KINDS; kind++)
		assert_int_equal(periods[kind], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_stacks_have_one_number_also_when_copied),
		cmocka_unit_test(like_entries_are_added_up),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
