#include <math.h>

#include "analysis/regions.h"
#include "lib/region_store.h"
#include "unit.h"

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_are_within_one_percent)
{
	uint64_t seed = 1;
	uint64_t values[1000];
	for (int round = 0; round < 100; round++) {
		struct histogram parts[2] = { 0 };
		size_t count = 1 + random_below(&seed, COUNT_OF(values));
		for (size_t i = 0; i < count; i++) {
			values[i] = random_u64(&seed);
			values[i] >>= random_below(&seed, 64);
			histogram_add(&parts[i % 2], values[i], 1);
		}
		histogram_merge(&parts[0], &parts[1]);
		qsort(values, count, sizeof(*values), compare_values);
		for (unsigned percent = 1; percent <= 100; percent++) {
			size_t rank = (count * percent + 99) / 100;
			double exact = (double)values[rank - 1];
			double found = (double)histogram_percentile(&parts[0], percent);
			assert_true(fabs(found - exact) <= exact * 0.008);
		}
		histogram_free(&parts[0]);
		histogram_free(&parts[1]);
	}
}

TEST(ticks_scale_without_a_wide_product)
{
	uint64_t seed = 3;
	for (int round = 0; round < 10000; round++) {
		uint64_t ticks = random_u64(&seed);
		uint64_t scale = random_u64(&seed);
		scale >>= random_below(&seed, 64);
		assert_int_equal(scale_by_halves(ticks, scale),
				 (uint64_t)((unsigned __int128)ticks * scale >> TICK_SCALE_BITS));
	}
}

static void on_thread(void *context, const struct region_source *source)
{
	regions_begin_thread(context, source);
}

static void on_totals(void *context, const struct region_totals *totals)
{
	regions_add(context, totals);
}

static void on_call(UNUSED void *context, UNUSED const struct region_source *source,
		    const struct region_call *call)
{
	assert_true(strlen(call->name) <= REGION_MAX_NAME);
}

/* Small numbers and offsets that look right, so that the reader goes deep and meets loops. */
static void scribble(struct region_reader *reader, uint64_t *seed)
{
	uint32_t *words = (uint32_t *)reader->header;
	size_t first = region_chunk_at(0);
	size_t size = region_memory_size(&reader->settings);
	for (size_t at = first / 4; at < size / 4; at++) {
		uint64_t near = first + 8 * random_below(seed, (size - first) / 8);
		uint64_t choices[] = { 0, 0, 1, random_below(seed, 200), near, near, *seed };
		words[at] = (uint32_t)choices[random_below(seed, COUNT_OF(choices))];
	}
	for (uint32_t i = 0; i < reader->settings.chunk_count; i++) {
		reader->header->owners[i] = i + 1;
		reader->header->page_states[i] = (uint32_t)random_below(seed, 4);
	}
}

TEST(scribbled_memory_is_noticed)
{
	uint64_t seed = 2;
	struct region_options options = { 0 };
	struct region_settings settings = { .chunk_count = 8, .page_count = 8, .event_count = 2 };
	AUTO_FREE struct region_header *header = xcalloc(1, region_memory_size(&settings));
	header->greeting.magic = REGION_MAGIC;
	for (int round = 0; round < 500; round++) {
		struct regions regions = { &options, true };
		struct region_reader reader = { header,
						settings,
						{ &regions, on_thread, on_totals, on_call } };
		scribble(&reader, &seed);
		region_reader_pass(&reader, false);
		region_reader_pass(&reader, true);
		assert_true(reader.losses.is_damaged);
		regions_finish(&regions);
		regions_free(&regions);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_within_one_percent),
		cmocka_unit_test(ticks_scale_without_a_wide_product),
		cmocka_unit_test(scribbled_memory_is_noticed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
