#include "analysis/sched_gaps.h"

#include "base/search.h"

static int compare_ends(const void *a, const void *b)
{
	return COMPARE(((const struct loss *)a)->to, ((const struct loss *)b)->to);
}

void sched_gaps_init(struct sched_gaps *gaps, const struct recording *recording, uint32_t cpu)
{
	*gaps = (struct sched_gaps){ 0 };
	VEC_FOR_EACH(loss, &recording->losses)
		if (cpu == UINT32_MAX || loss->cpu == UINT32_MAX || loss->cpu == cpu)
			VEC_PUSH(&gaps->losses, *loss);
	/* Any CPU's last events may be what is missing. */
	bool ends_early = !recording->totals.complete || recording->totals.has_late_loss;
	for (uint32_t number = 0; ends_early && number < recording->cpus.count; number++) {
		uint64_t last_time = recording->cpus.items[number].last_time;
		if (last_time && (cpu == UINT32_MAX || number == cpu))
			VEC_PUSH(&gaps->losses, (struct loss){ last_time, UINT64_MAX, number });
	}
	VEC_SORT(&gaps->losses, compare_ends);
	for (size_t i = gaps->losses.count; i > 1; i--)
		gaps->losses.items[i - 2].from =
			MIN(gaps->losses.items[i - 2].from, gaps->losses.items[i - 1].from);
}

void sched_gaps_free(struct sched_gaps *gaps)
{
	VEC_FREE(&gaps->losses);
}

bool sched_gaps_touch(const struct sched_gaps *gaps, uint64_t from, uint64_t to)
{
	size_t low = COUNT_LEADING(i, gaps->losses.count, gaps->losses.items[i].to <= from);
	return low < gaps->losses.count && gaps->losses.items[low].from < to;
}
