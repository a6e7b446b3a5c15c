/* The output of `perf stat -x`, as users save it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum csv_state {
	CSV_UNSUPPORTED,
	CSV_NOT_COUNTED,
	CSV_COUNTED,
};

/* One event, added up over intervals, CPUs and threads. */
struct csv_count {
	const char *name;      /* as the file spells it, less its PMU and modifiers */
	const char *pmu;       /* as in cpu_core/NAME/; or "" */
	const char *modifiers; /* such as "u"; or "" */
	const char *unit;      /* such as "msec"; or "" */
	enum csv_state state;
	double value;	      /* already scaled for multiplexing */
	double running_share; /* below 1 if it was multiplexed */
};

/* All zeros is empty. */
struct counter_csv {
	/* In the file's order. An event that was given twice, as in two groups, is here twice. */
	VEC(struct csv_count) counts;
	size_t intervals;	    /* 0 without -I */
	bool dropped_last_interval; /* the file ends in the middle of it */
	bool is_incomplete;	    /* `takt stat` marked a count as one that may lack threads */
	struct arena storage;
};

/* `path` may be "-". Call counter_csv_free() even if these fail. */
MUST_CHECK struct error *counter_csv_read(struct counter_csv *out, const char *path);
MUST_CHECK struct error *counter_csv_parse(struct counter_csv *out, const char *bytes, size_t size);
void counter_csv_free(struct counter_csv *csv);
