#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/parse.h"
#include "base/rank.h"
#include "base/text.h"
#include "unit.h"

TEST(numbers_are_formatted_as_printf_does)
{
	uint64_t seed = 1;
	for (int round = 0; round < 20000; round++) {
		uint64_t value = random_u64(&seed) >> random_below(&seed, 64);
		int width = (int)random_below(&seed, 40);
		char expected[128];
		snprintf(expected, sizeof(expected), "%*" PRIu64 "%0*" PRIx64, width, value, width,
			 value);
		struct buffer out = { 0 };
		buffer_add_decimal(&out, value, width, ' ');
		buffer_add_hex(&out, value, width, '0');
		assert_string_equal(buffer_string(&out), expected);
		buffer_free(&out);
	}
}

TEST(the_value_at_a_rank_has_that_many_above_it)
{
	uint64_t seed = 4;
	for (int round = 0; round < 500; round++) {
		uint64_t values[100];
		uint64_t spoiled[COUNT_OF(values)];
		size_t count = 1 + random_below(&seed, COUNT_OF(values));
		size_t rank = 1 + random_below(&seed, count);
		uint64_t mask = random_u64(&seed) >> random_below(&seed, 64);
		for (size_t i = 0; i < count; i++)
			spoiled[i] = values[i] = random_u64(&seed) & mask;
		uint64_t found = value_at_rank(spoiled, count, rank);
		size_t above = 0;
		size_t equal = 0;
		for (size_t i = 0; i < count; i++) {
			above += values[i] > found;
			equal += values[i] == found;
		}
		assert_true(above < rank && rank <= above + equal);
	}
}

TEST(map_and_intern_table_agree_with_an_array)
{
	enum {
		KEYS = 5000
	};
	static uint32_t numbers[KEYS];
	memset(numbers, 0xff, sizeof(numbers));
	struct map map = { 0 };
	struct intern_table table = { 0 };
	uint64_t seed = 2;
	for (uint32_t round = 0, next = 0; round < 4 * KEYS; round++) {
		uint64_t index = random_below(&seed, KEYS);
		uint64_t key = index << 40;
		assert_int_equal(map_get(&map, key), numbers[index]);
		assert_int_equal(intern_find(&table, &key, sizeof(key)), numbers[index]);
		if (numbers[index] == MAP_ABSENT)
			numbers[index] = next++;
		map_put(&map, key, numbers[index]);
		assert_int_equal(intern(&table, &key, sizeof(key)), numbers[index]);
		assert_int_equal(map.count, next);
	}
	map_free(&map);
	intern_free(&table);
}

TEST(cursor_stops_at_the_end)
{
	struct cursor in = cursor_over("ab\0cd", 5);
	assert_string_equal(cursor_string(&in), "ab");
	assert_false(in.overran);
	assert_string_equal(cursor_string(&in), "");
	assert_true(in.overran);
	in = cursor_over("12345678", 8);
	assert_null(cursor_take_array(&in, 1ULL << 61, 8));
	assert_int_equal(cursor_u32(&in), 0);
}

TEST(names_cannot_control_a_terminal)
{
	const char name[] = "a\033[2J\xc2\x9b\xff\xe6\x97\xa5\n\xed\xa0\x80";
	struct buffer out = { 0 };
	text_add_printable(&out, name, strlen(name));
	assert_string_equal(buffer_string(&out),
			    "a\\x1b[2J\\xc2\\x9b\\xff\xe6\x97\xa5\\x0a\\xed\\xa0\\x80");
	buffer_free(&out);
}

TEST(id_lists_are_sorted_and_checked)
{
	id_list ids = { 0 };
	assert_null(parse_id_list("7, 2-4,3\n", &ids));
	assert_int_equal(ids.count, 4);
	assert_memory_equal(ids.items, ((uint32_t[]){ 2, 3, 4, 7 }), 16);
	const char *wrong[] = { "", "-1", "3-", "4-2", "x", "0-2000000000", "1.5" };
	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		struct error *error = parse_id_list(wrong[i], &ids);
		assert_true(error && error->is_usage);
		error_free(error);
	}
	VEC_FREE(&ids);
}

static struct error *fail_late(UNUSED void *context, UNUSED unsigned worker, size_t job)
{
	return job == 900 ? error_new("job 900") : NULL;
}

static struct error *expect_next(void *context, UNUSED unsigned worker, size_t job)
{
	size_t *next = context;
	return job == (*next)++ ? NULL : error_new("out of order");
}

TEST(jobs_commit_in_order_until_one_fails)
{
	setenv("TAKT_THREADS", "5", 1);
	size_t next = 0;
	assert_null(parallel_run(900, fail_late, expect_next, &next));
	assert_int_equal(next, 900);
	next = 0;
	struct error *error = parallel_run(2000, fail_late, expect_next, &next);
	assert_string_equal(error ? error->message : "", "job 900");
	assert_in_range(next, 895, 900);
	error_free(error);
}

enum {
	OUTER_JOBS = 6,
	INNER_JOBS = 300,
	FAILING_JOB = 4,
};

struct inner_run {
	atomic_bool is_busy[MAX_WORKERS];
	size_t done, last_job;
};

static struct error *occupy_worker(void *context, unsigned worker, size_t job)
{
	struct inner_run *run = context;
	if (worker >= parallel_workers() || atomic_exchange(&run->is_busy[worker], true))
		return error_new("worker %u is not free", worker);
	return job > run->last_job ? error_new("too far") : NULL;
}

static struct error *release_worker(void *context, unsigned worker, size_t job)
{
	struct inner_run *run = context;
	run->is_busy[worker] = false;
	return expect_next(&run->done, worker, job);
}

static struct error *run_inner(void *context, UNUSED unsigned worker, size_t job)
{
	struct inner_run *runs = context;
	return parallel_run(INNER_JOBS, occupy_worker, release_worker, &runs[job]);
}

TEST(a_job_may_run_jobs)
{
	static const char *const threads[] = { "1", "2", "5", "16" };
	for (size_t round = 0; round < 2 * COUNT_OF(threads); round++) {
		setenv("TAKT_THREADS", threads[round / 2], 1);
		bool fails = round % 2;
		struct inner_run runs[OUTER_JOBS] = { 0 };
		for (size_t i = 0; i < OUTER_JOBS; i++)
			runs[i].last_job = fails && i == FAILING_JOB ? 7 : INNER_JOBS;
		struct error *error = parallel_run(OUTER_JOBS, run_inner, NULL, runs);
		assert_string_equal(error ? error->message : "", fails ? "too far" : "");
		error_free(error);
		for (size_t i = 0; i < (fails ? FAILING_JOB : OUTER_JOBS); i++)
			assert_int_equal(runs[i].done, INNER_JOBS);
	}
}

static struct error *wait_for_help(void *context, unsigned worker, UNUSED size_t job)
{
	atomic_bool *was_helped = context;
	if (worker)
		*was_helped = true;
	if (!*was_helped)
		usleep(1000);
	return NULL;
}

static struct error *work_in_first_job(void *context, UNUSED unsigned worker, size_t job)
{
	return job ? NULL : parallel_run(60000, wait_for_help, NULL, context);
}

TEST(an_inner_run_takes_over_a_thread_that_falls_idle)
{
	setenv("TAKT_THREADS", "2", 1);
	atomic_bool was_helped = false;
	assert_null(parallel_run(2, work_in_first_job, NULL, &was_helped));
	assert_true(was_helped);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_formatted_as_printf_does),
		cmocka_unit_test(the_value_at_a_rank_has_that_many_above_it),
		cmocka_unit_test(map_and_intern_table_agree_with_an_array),
		cmocka_unit_test(cursor_stops_at_the_end),
		cmocka_unit_test(names_cannot_control_a_terminal),
		cmocka_unit_test(id_lists_are_sorted_and_checked),
		cmocka_unit_test(jobs_commit_in_order_until_one_fails),
		cmocka_unit_test(a_job_may_run_jobs),
		cmocka_unit_test(an_inner_run_takes_over_a_thread_that_falls_idle),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
