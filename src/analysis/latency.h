/* Who waited for a CPU, how long, and behind whom. */
#pragma once

#include "analysis/histogram.h"
#include "analysis/sched.h"
#include "base/parse.h"
#include "profile/quality.h"

enum latency_grouping {
	LATENCY_BY_NAME,
	LATENCY_BY_THREAD,
	LATENCY_BY_POOL, /* by name, whatever numbers are in it */
	LATENCY_BY_PROCESS,
};

enum latency_key {
	LATENCY_AVERAGE,
	LATENCY_MAX,
	LATENCY_SWITCHES,
	LATENCY_RUNTIME,
	LATENCY_TID,
	LATENCY_TOTAL,
	LATENCY_P50,
	LATENCY_P99,
	LATENCY_KEY_COUNT
};

/* All zeros is perf's order. */
struct latency_order {
	enum latency_key keys[LATENCY_KEY_COUNT];
	size_t count;
};

struct latency_options {
	enum latency_grouping grouping;
	struct latency_order order;
	id_list cpus;	   /* empty for all */
	const char *time;  /* in the syntax of --time, or NULL */
	size_t most_worst; /* how many of the longest waits to keep */
	bool with_threads; /* also sum up each thread of a merged row */
};

struct latency_holder {
	const char *comm; /* NULL if the recording does not show who ran */
	uint64_t ns;
};

/* Who held the CPU, longest first. With `unlisted_ns`, the times add up to the delay. */
struct latency_holders {
	struct latency_holder *items;
	size_t count;
	uint64_t unlisted_ns;
};

/* Of the waits whose length is known. */
struct latency_delays {
	uint64_t count, total_ns, max_ns;
};

struct latency_counts {
	uint64_t runtime_ns, known_runs, unknown_runs;
	uint64_t switches, unknown_delays, open_waits;
	struct latency_delays after_wakeup, after_preemption;
	uint64_t min_ns, max_at_ns;
};

struct latency_row {
	const char *comm; /* or NULL */
	uint32_t pid;	  /* NO_ID unless all its threads are known to share one */
	uint32_t *tids;	  /* in ascending order */
	size_t thread_count;
	struct latency_row *threads; /* sorted like the rows; NULL unless asked for and merged */
	struct latency_counts counts;
	struct latency_delays delays;
	uint64_t p50_ns, p99_ns;
	struct histogram_bin *bins; /* one for each power of two that has waits */
	size_t bin_count;
	struct latency_holders waited_for;
};

struct latency_wait {
	struct sched_wait wait;
	const char *comm, *waker_comm; /* or NULL */
	struct latency_holders meanwhile;
};

struct latency {
	VEC(struct latency_row) rows;
	struct latency_row total;
	VEC(struct latency_wait) worst; /* longest first */
	struct quality quality;
	struct sched_coverage coverage;
	struct sched *sched;
	struct intern_table pool_names;
	struct arena storage;
};

/* Takes keys such as "avg,max". */
MUST_CHECK struct error *latency_parse_order(const char *text, struct latency_order *out);

/* `out` starts as all zeros, and needs latency_free() even after an error. */
MUST_CHECK struct error *latency_build(struct latency *out, const struct replay *replay,
				       const struct latency_options *options);
void latency_free(struct latency *latency);

static inline uint64_t latency_average(const struct latency_delays *delays)
{
	return delays->count ? delays->total_ns / delays->count : 0;
}

static inline bool latency_knows_runtime(const struct latency_row *row)
{
	return row->counts.known_runs || !(row->counts.unknown_runs || row->counts.switches);
}

/* Whether the total of `delays`, which are some of the row's, says anything. */
static inline bool latency_knows_total(const struct latency_row *row,
				       const struct latency_delays *delays)
{
	return delays->count || !row->counts.unknown_delays;
}
