#include "analysis/sched_log.h"

#include "base/search.h"

#include <string.h>

static void begin(struct sched_log *log, uint32_t name, uint64_t start)
{
	/* Neighbours of one name become one, so a wait behind a whole pool costs one step. */
	if (!log->tenures.count || VEC_LAST(&log->tenures)->name != name)
		VEC_PUSH(&log->tenures, (struct sched_tenure){ start, name });
}

void sched_log_add(struct sched_log *log, uint32_t name, uint64_t start, uint64_t end)
{
	if (start > log->end)
		begin(log, UNKNOWN_NAME, log->end);
	begin(log, name, MAX(start, log->end));
	log->end = MAX(end, log->end);
}

/* How many tenures start before `time`. */
static size_t count_before(const struct sched_log *log, uint64_t time)
{
	size_t high = log->tenures.count;
	if (!high || log->tenures.items[high - 1].start < time)
		return high;
	return COUNT_LEADING(i, high, log->tenures.items[i].start < time);
}

void sched_log_share(const struct sched_log *log, uint32_t running, uint64_t from, uint64_t to,
		     sched_holder_sink *sink, void *context)
{
	if (to > MAX(from, log->end)) {
		sink(context, running, to - MAX(from, log->end));
		to = MAX(from, log->end);
	}
	for (size_t i = count_before(log, to); i && to > from; i--) {
		const struct sched_tenure *tenure = &log->tenures.items[i - 1];
		uint64_t start = MAX(tenure->start, from);
		if (to > start)
			sink(context, tenure->name, to - start);
		to = start;
	}
	if (to > from)
		sink(context, UNKNOWN_NAME, to - from);
}

void sched_log_trim(struct sched_log *log, uint64_t time, size_t most)
{
	size_t count = log->tenures.count;
	size_t gone = MAX(MAX(count_before(log, time), 1) - 1, count - MIN(count, most));
	if (gone)
		memmove(log->tenures.items, log->tenures.items + gone,
			(count - gone) * sizeof(struct sched_tenure));
	log->tenures.count -= gone;
}
