#include "perfdata/cycle_rate.h"

enum {
	BINS_PER_GHZ = 32,
	SLOWEST_BIN = BINS_PER_GHZ * 4 / 10, /* no CPU runs below 400 MHz: the thread slept */
	FEWEST_GAPS = 4,
};

void cycle_rate_add(struct cycle_rate *rate, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	bool has_period = !attr->freq || (attr->sample_type & PERF_SAMPLE_PERIOD);
	bool same_run = sample->tid == rate->last_tid && sample->cpu == rate->last_cpu &&
			sample->id == rate->last_id && sample->time > rate->last_time;
	/* The idle task's cycles stop while the CPU is halted. */
	if (has_period && same_run && sample->tid != 0) {
		double ns = (double)(sample->time - rate->last_time);
		double bin = BINS_PER_GHZ * (double)sample->period / ns;
		if (bin >= SLOWEST_BIN && bin < CYCLE_RATE_BINS) {
			rate->bins[(int)bin].cycles += (double)sample->period;
			rate->bins[(int)bin].ns += ns;
			rate->bins[(int)bin].gaps++;
		}
	}
	rate->last_time = sample->time;
	rate->last_id = sample->id;
	rate->last_tid = sample->tid;
	rate->last_cpu = sample->cpu;
}

double cycle_rate_estimate(const struct cycle_rate *rate)
{
	double all = 0;
	for (int bin = 0; bin < CYCLE_RATE_BINS; bin++)
		all += rate->bins[bin].cycles;

	/* The fastest fifth may be periods that the kernel changed half-way. */
	int centre = CYCLE_RATE_BINS - 1;
	for (double above = 0; centre > 0; centre--) {
		above += rate->bins[centre].cycles;
		if (above > all / 5)
			break;
	}

	double cycles = 0;
	double ns = 0;
	uint64_t gaps = 0;
	for (int bin = centre * 85 / 100; bin <= MIN(centre * 11 / 10, CYCLE_RATE_BINS - 1);
	     bin++) {
		cycles += rate->bins[bin].cycles;
		ns += rate->bins[bin].ns;
		gaps += rate->bins[bin].gaps;
	}
	return gaps >= FEWEST_GAPS ? cycles / ns : 0;
}
