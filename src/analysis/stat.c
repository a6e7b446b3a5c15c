#include "analysis/stat.h"

#include <math.h>

#include "lib/event_traits.h"

void stat_mean_add(struct stat_mean *mean, uint64_t value)
{
	long double distance = value - mean->mean;
	mean->mean += distance / ++mean->count;
	mean->squares += distance * (value - mean->mean);
}

uint64_t stat_mean_rounded(const struct stat_mean *mean)
{
	uint64_t whole = (uint64_t)mean->mean;
	return whole + (mean->mean - whole >= 0.5);
}

double stat_mean_deviation(const struct stat_mean *mean)
{
	return mean->count < 2 ? NAN : sqrt((double)(mean->squares / (mean->count - 1)));
}

double stat_mean_spread(const struct stat_mean *mean)
{
	double error = stat_mean_deviation(mean) / sqrt((double)mean->count);
	return error > 0 ? error / (double)mean->mean : error;
}

void stat_init(struct stat_table *table, const struct takt_events *events, const id_list *cpus)
{
	*table = (struct stat_table){ .places = cpus ? cpus->count : 1 };
	table->events.count = events->count;
	table->events.items = xcalloc(events->count, sizeof(*events->items));
	for (size_t i = 0; i < events->count; i++) {
		table->events.items[i] = events->items[i];
		for (size_t place = 0; place < table->places; place++)
			VEC_PUSH(&table->rows,
				 (struct stat_row){ &table->events.items[i],
						    cpus ? (int)cpus->items[place] : -1,
						    COUNT_NOT_COUNTED });
	}
}

void stat_add_run(struct stat_table *table, const struct count *counts, uint64_t elapsed_ns)
{
	stat_mean_add(&table->elapsed_ns, elapsed_ns);
	VEC_FOR_EACH(row, &table->rows) {
		const struct count *count = counts++;
		stat_mean_add(&row->enabled_ns, count->enabled_ns);
		stat_mean_add(&row->running_ns,
			      count->state == COUNT_VALID ? count->running_ns : 0);
		if (row->state != COUNT_VALID)
			row->state = count->state;
		row->is_incomplete |= count->is_incomplete;
		if (count->state == COUNT_VALID) {
			stat_mean_add(&row->value, count->value);
			stat_mean_add(&row->raw, count->raw);
		}
	}
}

#define HARDWARE(name)                                   \
	{                                                \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name \
	}
#define CACHE(name, operation, result)                                                \
	{                                                                             \
		PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##name |                      \
					    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
					    PERF_COUNT_HW_CACHE_RESULT_##result << 16 \
	}
#define MISS_RATE(name, operation, unit)                                                 \
	{                                                                                \
		CACHE(name, operation, MISS), CACHE(name, operation, ACCESS), unit, true \
	}

struct code {
	uint32_t type, config;
};

static const struct ratio {
	struct code part, whole;
	const char *unit;
	bool is_percentage;
} ratios[] = {
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches", true },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs", true },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle", true },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle", true },
	MISS_RATE(L1D, READ, "of all L1-dcache loads"),
	MISS_RATE(L1D, PREFETCH, "of all L1-dcache prefetches"),
	MISS_RATE(L1I, READ, "of all L1-icache loads"),
	MISS_RATE(LL, READ, "of all LLC loads"),
	MISS_RATE(DTLB, READ, "of all dTLB loads"),
	MISS_RATE(ITLB, READ, "of all iTLB loads"),
};

/* The upper half of `config` may name a kind of core. */
static bool has_code(const struct stat_row *row, struct code code)
{
	return row->event->attr.type == code.type &&
	       (uint32_t)row->event->attr.config == code.config;
}

/* Over the same time, on the same cores, and at the same levels of privilege. */
static bool counted_alike(const struct stat_row *a, const struct stat_row *b)
{
	const struct perf_event_attr *first = &a->event->attr;
	const struct perf_event_attr *second = &b->event->attr;
	return (a->event->leader == b->event->leader || (!a->is_scaled && !b->is_scaled)) &&
	       strcmp(a->event->pmu, b->event->pmu) == 0 &&
	       first->exclude_user == second->exclude_user &&
	       first->exclude_kernel == second->exclude_kernel &&
	       first->exclude_host == second->exclude_host &&
	       first->exclude_guest == second->exclude_guest && first->inherit == second->inherit;
}

static struct stat_figure find_ratio(const struct stat_table *table, const struct stat_row *row,
				     const struct ratio *ratio)
{
	size_t place = (size_t)(row - table->rows.items) % table->places;
	for (size_t i = place; i < table->rows.count; i += table->places) {
		const struct stat_row *whole = &table->rows.items[i];
		if (has_code(whole, ratio->whole) && whole->value.mean > 0 &&
		    counted_alike(row, whole))
			return (struct stat_figure){ ratio->unit,
						     (double)(row->value.mean / whole->value.mean) *
							     (ratio->is_percentage ? 100 : 1),
						     ratio->is_percentage };
	}
	return (struct stat_figure){ 0 };
}

/* Against the event's own running time, so that it holds under multiplexing too. */
static struct stat_figure find_rate(const struct stat_row *row)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const struct takt_event *event = row->event;
	if (row->is_time || event->unit[0] || event->has_cpumask || row->running_ns.mean <= 0)
		return (struct stat_figure){ 0 };
	double per_ns = (double)(row->raw.mean / row->running_ns.mean);
	/* Cycles of one privilege level over all of the time are no clock rate. */
	if (has_code(row, (struct code)HARDWARE(CPU_CYCLES)) && !event->attr.exclude_kernel &&
	    !event->attr.exclude_user)
		return (struct stat_figure){ "GHz", per_ns };
	double rate = per_ns * 1e9 * (event->scale ? event->scale : 1);
	size_t unit = 0;
	for (; rate >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		rate /= 1000;
	return (struct stat_figure){ units[unit], rate };
}

static struct stat_figure find_figure(const struct stat_table *table, const struct stat_row *row)
{
	if (takt_event_is_clock(&row->event->attr) && table->elapsed_ns.mean > 0)
		return (struct stat_figure){ "CPUs utilized",
					     (double)(row->value.mean / table->elapsed_ns.mean) };
	for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
		if (!has_code(row, ratio->part))
			continue;
		struct stat_figure figure = find_ratio(table, row, ratio);
		if (figure.unit)
			return figure;
	}
	return find_rate(row);
}

void stat_derive(struct stat_table *table)
{
	VEC_FOR_EACH(row, &table->rows) {
		row->is_time = takt_event_is_clock(&row->event->attr) ||
			       row->event->attr.type == EVENT_TYPE_OWN;
		row->is_scaled =
			row->state == COUNT_VALID && row->running_ns.mean < row->enabled_ns.mean;
		/* As in perf, an event that had no time to count in has missed none. */
		row->counted_share =
			row->is_scaled ? (double)(row->running_ns.mean / row->enabled_ns.mean)
				       : row->state == COUNT_VALID || row->enabled_ns.mean == 0;
	}
	VEC_FOR_EACH(row, &table->rows)
		if (row->state == COUNT_VALID && !row->is_incomplete)
			row->figure = find_figure(table, row);
}

void stat_free(struct stat_table *table)
{
	takt_events_free(&table->events);
	VEC_FREE(&table->rows);
}
