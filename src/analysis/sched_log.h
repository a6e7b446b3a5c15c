/* Who held one CPU lately, by name, kept for as long as some wait reaches back that far. */
#pragma once

#include "base/memory.h"

#define UNKNOWN_NAME UINT32_MAX

/* It lasts until the next one starts. */
struct sched_tenure {
	uint64_t start;
	uint32_t name;
};

/* All zeros is empty. */
struct sched_log {
	VEC(struct sched_tenure) tenures;
	uint64_t end;
};

/* `name` is a number for sched_name(), or UNKNOWN_NAME. */
typedef void sched_holder_sink(void *context, uint32_t name, uint64_t ns);

/* Runs come in order. Time between two of them belongs to UNKNOWN_NAME. */
void sched_log_add(struct sched_log *log, uint32_t name, uint64_t start, uint64_t end);
/* Shares out all the time between `from` and `to`. After the log's end, `running` holds the CPU. */
void sched_log_share(const struct sched_log *log, uint32_t running, uint64_t from, uint64_t to,
		     sched_holder_sink *sink, void *context);
/* Forgets what ended before `time`, and all but the last `most`. */
void sched_log_trim(struct sched_log *log, uint64_t time, size_t most);
