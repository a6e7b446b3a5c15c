/* Random profiles, whose tables and trees are checked against the plainest way to compute them. */
#include "analysis/call_tree.h"
#include "unit.h"

enum {
	BINARIES = 3,
	FRAMES = 12,
	TASKS = 6,
	ENTRIES = 60,
	MAX_DEPTH = 7,
	ROUNDS = 150,
};

struct plain_stack {
	frame_id frames[MAX_DEPTH];
	uint32_t depth;
};

struct fixture {
	struct replay replay;
	struct profile profile;
	struct event_profile *source;
	struct report report;
	const struct report_table *table;
	frame_id ids[FRAMES];
	struct plain_stack stacks[ENTRIES]; /* by entry */
};

/* Two of the binaries share a name. The first frame of each has no function. */
static void start_fixture(struct fixture *fixture, bool reverse_ids)
{
	static const char *const paths[BINARIES] = { "/a/one", "/b/one", "/a/two" };
	static const char *const comms[] = { "x", "y", NULL };
	static const struct binary_options no_options;
	*fixture = (struct fixture){ .replay = { .binaries = binary_set_new(&no_options),
						 .frames = frame_table_new() } };
	struct binary *binaries[BINARIES];
	for (size_t i = 0; i < BINARIES; i++)
		binaries[i] = binary_set_add(fixture->replay.binaries,
					     &(struct binary_ref){ BINARY_FILE, paths[i] });
	for (uint32_t n = 0; n < FRAMES; n++) {
		uint32_t i = reverse_ids ? FRAMES - 1 - n : n;
		struct frame frame = { binaries[i % BINARIES], .has_function = i >= BINARIES };
		if (frame.has_function)
			frame.function = (struct function){ .id = i, .start = i, .address = i };
		fixture->ids[i] = frame_table_add(fixture->replay.frames, &frame);
	}
	struct profile *profile = &fixture->profile;
	profile->replay = &fixture->replay;
	for (uint32_t i = 0; i < TASKS; i++)
		VEC_PUSH(&profile->tasks,
			 (struct profile_task){ comms[i % 3], i / 4, i / 2, i % 2 });
	VEC_PUSH(&profile->events, (struct event_profile){ .has_stacks = true });
	fixture->source = profile->events.items;
}

/* `frames` starts with the sampled function. */
static void add_entry(struct fixture *fixture, struct profile_entry entry, const frame_id *frames,
		      uint32_t depth)
{
	entry.leaf = entry.self = frames[0];
	while (--depth)
		entry.callers =
			stack_table_push(&fixture->profile.stacks, entry.callers, frames[depth]);
	VEC_PUSH(&fixture->source->entries, entry);
	fixture->source->unfiltered_period = fixture->source->period += entry.period;
}

static void build_report(struct fixture *fixture, const struct report_options *options)
{
	report_build(&fixture->report, &fixture->profile, options);
	fixture->table = fixture->report.tables.items;
}

static void make_random(struct fixture *fixture, uint64_t seed, bool reverse_ids, size_t max_rows)
{
	start_fixture(fixture, reverse_ids);
	for (size_t i = 0; i < ENTRIES; i++) {
		struct plain_stack *stack = &fixture->stacks[i];
		stack->depth = 1 + random_below(&seed, MAX_DEPTH);
		struct profile_entry entry = { 0 };
		entry.task = random_below(&seed, TASKS);
		entry.samples = 1 + random_below(&seed, 2);
		entry.period = 1 + random_below(&seed, 3);
		for (uint32_t level = 0; level < stack->depth; level++)
			stack->frames[level] = fixture->ids[random_below(&seed, FRAMES)];
		add_entry(fixture, entry, stack->frames, stack->depth);
	}
	struct report_options options = { .children = random_below(&seed, 3),
					  .max_rows = max_rows };
	options.max_stack = random_below(&seed, 2) ? 0 : 3;
	for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++)
		if (random_below(&seed, key < SORT_DSO ? 4 : 2) == 0)
			options.keys.items[options.keys.count++] = key;
	build_report(fixture, &options);
}

static void fixture_free(struct fixture *fixture)
{
	report_free(&fixture->report);
	profile_free(&fixture->profile);
	frame_table_free(fixture->replay.frames);
	binary_set_free(fixture->replay.binaries);
}

static bool has_key(const struct fixture *fixture, enum sort_key key)
{
	return sort_keys_have(&fixture->report.options.keys, key);
}

static const struct plain_stack *stack_of(const struct fixture *fixture,
					  const struct profile_entry *entry)
{
	return &fixture->stacks[entry - fixture->source->entries.items];
}

static bool is_in_row(const struct fixture *fixture, const struct report_row *row,
		      const struct profile_entry *entry, uint32_t level)
{
	const struct profile_task *a = &fixture->report.tasks.items[row->task].id;
	const struct profile_task *b = &fixture->profile.tasks.items[entry->task];
	bool by_thread = has_key(fixture, SORT_PID) || has_key(fixture, SORT_TID);
	if ((has_key(fixture, SORT_COMM) && a->comm != b->comm) ||
	    (by_thread && a->tid != b->tid) || (has_key(fixture, SORT_TGID) && a->pid != b->pid) ||
	    (has_key(fixture, SORT_CPU) && a->cpu != b->cpu))
		return false;
	const struct frame *shown = frame_table_at(fixture->replay.frames, row->frame);
	const struct frame *frame =
		frame_table_at(fixture->replay.frames, stack_of(fixture, entry)->frames[level]);
	if (has_key(fixture, SORT_SYMBOL) && (shown->has_function || frame->has_function))
		return shown == frame;
	return !has_key(fixture, SORT_DSO) || strcmp(frame_dso(shown), frame_dso(frame)) == 0;
}

/* The frames of the entry's chain through the row. Returns how many there are. */
static size_t naive_chain(const struct fixture *fixture, const struct report_row *row,
			  const struct profile_entry *entry, enum call_direction direction,
			  frame_id *out)
{
	int depth = (int)MIN(stack_of(fixture, entry)->depth,
			     fixture->report.options.max_stack ?: MAX_DEPTH);
	int inner = -1;
	int outer = -1;
	for (int level = 0; level < (fixture->table->has_children ? depth : 1); level++) {
		if (is_in_row(fixture, row, entry, level)) {
			outer = level;
			inner = inner < 0 ? level : inner;
		}
	}
	size_t count = 0;
	if (inner == 0 && direction == CALLS_DOWN_WITH_CALLERS)
		outer = depth - 1;
	for (int level = inner; direction == CALLS_UP && level >= 0 && level < depth; level++)
		out[count++] = stack_of(fixture, entry)->frames[level];
	for (int level = outer; direction != CALLS_UP && level >= 0; level--)
		out[count++] = stack_of(fixture, entry)->frames[level];
	return count;
}

TEST(rows_hold_their_own_and_their_callees_samples)
{
	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		AUTO(fixture_free) struct fixture fixture;
		make_random(&fixture, seed, false, 0);
		uint64_t sum = 0;
		uint64_t previous = UINT64_MAX;
		VEC_FOR_EACH(row, &fixture.table->rows) {
			struct report_row naive = { 0 };
			VEC_FOR_EACH(entry, &fixture.source->entries) {
				frame_id chain[MAX_DEPTH];
				if (naive_chain(&fixture, row, entry, CALLS_UP, chain))
					naive.total_period += entry->period;
				if (is_in_row(&fixture, row, entry, 0)) {
					naive.samples += entry->samples;
					naive.period += entry->period;
				}
			}
			assert_int_equal(row->samples, naive.samples);
			assert_int_equal(row->period, naive.period);
			assert_int_equal(row->total_period, naive.total_period);
			assert_true(row->total_period <= previous);
			previous = row->total_period;
			sum += row->period;
		}
		assert_int_equal(sum, fixture.source->period);
	}
}

TEST(a_short_table_is_the_start_of_the_long_one_whatever_the_frame_ids)
{
	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		AUTO(fixture_free) struct fixture whole;
		AUTO(fixture_free) struct fixture part;
		size_t max_rows = 1 + seed % 30;
		make_random(&whole, seed, false, 0);
		make_random(&part, seed, true, max_rows);
		assert_int_equal(part.table->rows.count, MIN(max_rows, whole.table->rows.count));
		assert_int_equal(part.table->rows.count + part.table->rows_cut,
				 whole.table->rows.count);
		for (size_t i = 0; i < part.table->rows.count; i++) {
			const struct report_row *row = &part.table->rows.items[i];
			frame_id same_frame = FRAMES - 1 - row->frame;
			assert_int_equal(row->task, whole.table->rows.items[i].task);
			assert_int_equal(whole.report.row_frames[same_frame],
					 whole.table->rows.items[i].frame);
		}
	}
}

/* The period of the row's chains that start with `path`, or that are exactly `path`. */
static uint64_t naive_period(const struct fixture *fixture, const struct report_row *row,
			     enum call_direction direction, const frame_id *path, size_t length,
			     bool exactly)
{
	uint64_t period = 0;
	VEC_FOR_EACH(entry, &fixture->source->entries) {
		frame_id chain[MAX_DEPTH];
		size_t count = naive_chain(fixture, row, entry, direction, chain);
		if ((exactly ? count == length : count >= length) &&
		    memcmp(chain, path, length * sizeof(*path)) == 0)
			period += entry->period;
	}
	return period;
}

static size_t naive_branch_count(const struct fixture *fixture, const struct report_row *row,
				 const struct call_options *options, frame_id *path, size_t length)
{
	uint64_t periods[FRAMES];
	uint64_t sum = 0;
	for (path[length] = 0; path[length] < FRAMES; path[length]++)
		sum += periods[path[length]] =
			naive_period(fixture, row, options->direction, path, length + 1, false);
	uint64_t whole = options->among_siblings ? sum : fixture->source->period;
	size_t count = 0;
	for (size_t i = 0; i < FRAMES; i++)
		count += periods[i] && periods[i] * 100 >= whole * (uint64_t)options->min_percent;
	return options->max_branches ? MIN(count, options->max_branches) : count;
}

static size_t child_count(const struct call_tree *tree, uint32_t parent)
{
	size_t count = 0;
	uint64_t previous = UINT64_MAX;
	VEC_FOR_EACH(node, &tree->nodes) {
		if (node->parent != parent)
			continue;
		assert_int_equal(node->is_first, count++ == 0);
		assert_true(node->period <= previous);
		previous = node->period;
	}
	return count;
}

static void check_tree(const struct fixture *fixture, const struct report_row *row,
		       const struct call_options *options, const struct call_tree *tree)
{
	frame_id path[MAX_DEPTH + 1];
	enum call_direction direction = options->direction;
	assert_int_equal(child_count(tree, NO_CALL_NODE),
			 naive_branch_count(fixture, row, options, path, 0));
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		const struct call_node *node = &tree->nodes.items[i];
		size_t length = node->depth + 1;
		path[node->depth] = node->frame;
		assert_int_equal(node->period,
				 naive_period(fixture, row, direction, path, length, false));
		assert_int_equal(node->end_period,
				 naive_period(fixture, row, direction, path, length, true));
		assert_int_equal(child_count(tree, i),
				 naive_branch_count(fixture, row, options, path, length));
	}
}

TEST(trees_hold_every_branch_that_reaches_the_threshold)
{
	for (uint64_t seed = 0; seed < ROUNDS; seed++) {
		AUTO(fixture_free) struct fixture fixture;
		make_random(&fixture, seed, false, 0);
		bool among_siblings = seed % 4 == 0;
		struct call_options options = { seed % 3,
						(double)(seed % 5) * (among_siblings ? 9 : 1),
						among_siblings, seed % 7 == 0 ? 2 : 0 };
		size_t first = seed % 2;
		size_t end = MIN(fixture.table->rows.count, 4);
		AUTO(call_index_free) struct call_index index = { 0 };
		AUTO(call_tree_free) struct call_tree tree = { 0 };
		call_index_build(&index, fixture.table, first, end - first, &options);
		for (size_t row = first; row < end; row++) {
			call_tree_build(&tree, &index, row);
			check_tree(&fixture, &fixture.table->rows.items[row], &options, &tree);
		}
	}
}

TEST(very_deep_recursion_counts_once_and_makes_one_chain)
{
	const uint32_t depth = 300000;
	AUTO(fixture_free) struct fixture fixture;
	start_fixture(&fixture, false);
	AUTO_FREE frame_id *frames = xcalloc(depth, sizeof(*frames));
	for (uint32_t level = 0; level < depth; level++)
		frames[level] = fixture.ids[FRAMES - 1];
	add_entry(&fixture, (struct profile_entry){ .samples = 1, .period = 7 }, frames, depth);
	build_report(&fixture,
		     &(struct report_options){ { { SORT_SYMBOL }, 1 }, .children = true });
	assert_int_equal(fixture.table->rows.count, 1);
	assert_int_equal(fixture.table->rows.items[0].total_period, 7);

	AUTO(call_index_free) struct call_index index = { 0 };
	AUTO(call_tree_free) struct call_tree tree = { 0 };
	call_index_build(&index, fixture.table, 0, 1, &(struct call_options){ CALLS_DOWN });
	call_tree_build(&tree, &index, 0);
	call_tree_list_chains(&tree, &index, 0);
	assert_int_equal(tree.nodes.count, depth);
	assert_int_equal(tree.chain_ends.count, 1);
	assert_int_equal(tree.chain_ends.items[0], depth - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_hold_their_own_and_their_callees_samples),
		cmocka_unit_test(a_short_table_is_the_start_of_the_long_one_whatever_the_frame_ids),
		cmocka_unit_test(trees_hold_every_branch_that_reaches_the_threshold),
		cmocka_unit_test(very_deep_recursion_counts_once_and_makes_one_chain),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
