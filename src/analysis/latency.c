#include "analysis/latency.h"

#include <strings.h>

#include "analysis/latency_gather.h"
#include "base/map.h"

/* Tasks with one `group` share a row. */
struct member {
	uint64_t group;
	const struct sched_task *task;
};

struct error *latency_parse_order(const char *text, struct latency_order *out)
{
	static const char *const names[LATENCY_KEY_COUNT] = {
		[LATENCY_AVERAGE] = "avg",     [LATENCY_MAX] = "max", [LATENCY_SWITCHES] = "switch",
		[LATENCY_RUNTIME] = "runtime", [LATENCY_TID] = "pid", [LATENCY_TOTAL] = "total",
		[LATENCY_P50] = "p50",	       [LATENCY_P99] = "p99",
	};
	*out = (struct latency_order){ 0 };
	unsigned seen = 0;
	text += strspn(text, ", ");
	do {
		size_t length = strcspn(text, ", ");
		enum latency_key key = 0;
		while (key < LATENCY_KEY_COUNT &&
		       (strlen(names[key]) != length || strncasecmp(names[key], text, length) != 0))
			key++;
		if (key == LATENCY_KEY_COUNT)
			return error_usage(
				"'%.*s' is not a sort key\nChoose from avg, max, switch, "
				"runtime, pid, total, p50 and p99.",
				(int)length, text);
		if (!(seen & 1U << key))
			out->keys[out->count++] = key;
		seen |= 1U << key;
		text += length + strspn(text + length, ", ");
	} while (*text);
	return NULL;
}

static uint64_t key_value(const struct latency_row *row, enum latency_key key)
{
	const uint64_t values[LATENCY_KEY_COUNT] = {
		[LATENCY_AVERAGE] = latency_average(&row->delays),
		[LATENCY_MAX] = row->delays.max_ns,
		[LATENCY_SWITCHES] = row->counts.switches,
		[LATENCY_RUNTIME] = row->counts.runtime_ns,
		[LATENCY_TID] = row->tids[0],
		[LATENCY_TOTAL] = row->delays.total_ns,
		[LATENCY_P50] = row->p50_ns,
		[LATENCY_P99] = row->p99_ns,
	};
	return values[key];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct latency_row *a = left;
	const struct latency_row *b = right;
	const struct latency_order *order = context;
	/* Every key in its own order is perf's default, and settles ties. */
	for (size_t i = 0; i < order->count + LATENCY_KEY_COUNT; i++) {
		enum latency_key key = i < order->count ? order->keys[i] : i - order->count;
		uint64_t first = key_value(a, key);
		uint64_t second = key_value(b, key);
		if (first != second)
			return COMPARE(second, first);
	}
	return 0;
}

static void sort_rows(struct latency_row *rows, size_t count, struct latency_order order)
{
	if (count > 1)
		qsort_r(rows, count, sizeof(*rows), compare_rows, &order);
}

static void add_delays(struct latency_delays *into, const struct latency_delays *from)
{
	into->count += from->count;
	into->total_ns += from->total_ns;
	into->max_ns = MAX(into->max_ns, from->max_ns);
}

static void add_counts(struct latency_row *row, const struct latency_counts *from)
{
	struct latency_counts *into = &row->counts;
	if (!row->delays.count ||
	    MAX(from->after_wakeup.max_ns, from->after_preemption.max_ns) > row->delays.max_ns)
		into->max_at_ns = from->max_at_ns;
	into->min_ns = MIN(into->min_ns, from->min_ns);
	into->runtime_ns += from->runtime_ns;
	into->known_runs += from->known_runs;
	into->unknown_runs += from->unknown_runs;
	into->switches += from->switches;
	into->unknown_delays += from->unknown_delays;
	into->open_waits += from->open_waits;
	add_delays(&into->after_wakeup, &from->after_wakeup);
	add_delays(&into->after_preemption, &from->after_preemption);
	add_delays(&row->delays, &from->after_wakeup);
	add_delays(&row->delays, &from->after_preemption);
}

static void describe_distribution(struct latency_row *row, struct histogram *histogram,
				  struct arena *storage)
{
	if (!histogram->count)
		return;
	histogram->min = row->counts.min_ns;
	histogram->max = row->delays.max_ns;
	row->p50_ns = histogram_percentile(histogram, 50);
	row->p99_ns = histogram_percentile(histogram, 99);
	struct histogram_bin bins[OCTAVE_COUNT + 1];
	for (unsigned at = 0; histogram_next_bin(histogram, 1, &at, &bins[row->bin_count]);)
		row->bin_count++;
	row->bins = arena_copy(storage, bins, row->bin_count * sizeof(*bins));
}

static struct latency_holders list_holders(const struct latency_gathering *gathering,
					   struct holder_tally *tally, bool has_labels)
{
	struct latency *result = gathering->result;
	struct latency_holders list = { NULL, tally->count, tally->unlisted_ns };
	list.items = arena_alloc(&result->storage, MAX(list.count, 1) * sizeof(*list.items));
	holder_tally_rank(tally);
	for (size_t i = 0; i < list.count; i++) {
		uint32_t name = tally->slots[i].name;
		const char *comm = has_labels ? latency_label_text(gathering, name)
					      : sched_name(result->sched, name);
		list.items[i] = (struct latency_holder){ comm, tally->slots[i].ns };
	}
	return list;
}

/* `members` are in the order of their ids. */
static struct latency_row sum_up(const struct latency_gathering *gathering,
				 const struct member *members, size_t count)
{
	struct arena *storage = &gathering->result->storage;
	struct latency_row row = { .pid = count ? members[0].task->pid : NO_ID,
				   .tids = arena_alloc(storage, MAX(count, 1) * sizeof(uint32_t)),
				   .thread_count = count,
				   .counts.min_ns = UINT64_MAX };
	AUTO(histogram_free) struct histogram histogram = { 0 };
	AUTO(holder_tally_free) struct holder_tally holders = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct sched_task *task = members[i].task;
		const struct task_tally *tally = &gathering->tasks.items[task->index];
		row.tids[i] = task->tid;
		row.pid = row.pid == task->pid ? row.pid : NO_ID;
		if (!i || task->tid == task->pid)
			row.comm = sched_name(gathering->result->sched, task->name);
		add_counts(&row, &tally->counts);
		delay_tally_add_to(&tally->delays, &histogram);
		holder_tally_merge(&holders, &tally->holders);
	}
	describe_distribution(&row, &histogram, storage);
	row.waited_for = list_holders(gathering, &holders, true);
	return row;
}

static void add_row(struct latency_gathering *gathering, const struct member *members, size_t count)
{
	const struct latency_options *options = gathering->options;
	struct latency_row row = sum_up(gathering, members, count);
	if (options->grouping == LATENCY_BY_POOL && count > 1)
		row.comm = latency_label_text(gathering, (uint32_t)members[0].group);
	if (options->with_threads && count > 1) {
		row.threads = arena_alloc(&gathering->result->storage, count * sizeof(row));
		for (size_t i = 0; i < count; i++)
			row.threads[i] = sum_up(gathering, &members[i], 1);
		sort_rows(row.threads, count, options->order);
	}
	VEC_PUSH(&gathering->result->rows, row);
}

static uint64_t group_of(struct latency_gathering *gathering, const struct sched_task *task)
{
	enum latency_grouping grouping = gathering->options->grouping;
	uint64_t alone = pair_key(1, task->index);
	if (grouping == LATENCY_BY_PROCESS)
		return task->pid == NO_ID ? alone : task->pid;
	if (grouping == LATENCY_BY_THREAD || task->name == UNKNOWN_NAME)
		return alone;
	return latency_label_of(gathering, task->name);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;
	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return COMPARE(pair_key(a->task->tid, a->task->index),
		       pair_key(b->task->tid, b->task->index));
}

static void make_rows(struct latency_gathering *gathering)
{
	struct latency *result = gathering->result;
	VEC(struct member) members = { 0 };
	for (size_t i = 0; i < gathering->tasks.count; i++) {
		const struct latency_counts *counts = &gathering->tasks.items[i].counts;
		if (counts->switches || counts->known_runs || counts->unknown_runs ||
		    counts->open_waits)
			VEC_PUSH(&members, (struct member){ 0, sched_task_at(result->sched, i) });
	}
	VEC_SORT(&members, compare_members);
	result->total = sum_up(gathering, members.items, members.count);
	result->total.comm = NULL;

	VEC_FOR_EACH(member, &members)
		member->group = group_of(gathering, member->task);
	VEC_SORT(&members, compare_members);
	for (size_t first = 0, end = 1; end <= members.count; end++) {
		if (end < members.count && members.items[end].group == members.items[first].group)
			continue;
		add_row(gathering, &members.items[first], end - first);
		first = end;
	}
	VEC_FREE(&members);
	sort_rows(result->rows.items, result->rows.count, gathering->options->order);
}

struct error *latency_build(struct latency *out, const struct replay *replay,
			    const struct latency_options *options)
{
	out->sched = sched_new(replay);
	AUTO(latency_gathering_free) struct latency_gathering gathering = { out, options };
	TRY(latency_gather(&gathering, replay));
	make_rows(&gathering);
	VEC_FOR_EACH(worst, &gathering.worst) {
		struct latency_wait wait = { worst->wait,
					     sched_name(out->sched, worst->wait.task->name),
					     sched_name(out->sched, worst->waker_name),
					     list_holders(&gathering, &worst->holders, false) };
		VEC_PUSH(&out->worst, wait);
	}
	out->coverage = *sched_coverage(out->sched);
	quality_describe_recording(&out->quality, replay);
	return NULL;
}

void latency_free(struct latency *latency)
{
	VEC_FREE(&latency->rows);
	VEC_FREE(&latency->worst);
	quality_free(&latency->quality);
	sched_free(latency->sched);
	intern_free(&latency->pool_names);
	arena_free(&latency->storage);
}
