#include "analysis/diff_noise.h"

#include <math.h>

/* The chance that noise alone marks any of the differences that are judged together. */
static const double false_mark_chance = 0.01;

enum {
	/* Fewer samples may all have had small periods by luck. */
	ENOUGH_SAMPLES = 30
};

/* A sum of unequal periods varies like a Poisson count of steps of this size. */
static double step_of(const struct diff_amount *amount)
{
	return amount->period ? amount->period_squares / (double)amount->period : 0;
}

static double deviance(double count, double expected)
{
	return count > 0 ? 2 * count * log(count / expected) : 0;
}

/* The likelihood-ratio test of two Poisson rates, made cautious for small counts. */
static double chance_of_gap(double low, double low_step, double high, double high_step)
{
	double low_count = low / low_step + 0.5;
	double high_count = high / high_step - 0.5;
	if (!(low_count * low_step < high_count * high_step))
		return 1;
	double common = (low_count + high_count) / (1 / low_step + 1 / high_step);
	double sum =
		deviance(low_count, common / low_step) + deviance(high_count, common / high_step);
	return erfc(sqrt(fmax(sum, 0) / 2));
}

enum diff_verdict diff_judge(const struct sampling_noise noise[SIDES],
			     const struct diff_amount amounts[SIDES], size_t tests, bool as_shares)
{
	double value[SIDES];
	double step[SIDES];
	double missing[SIDES];
	FOR_EACH_SIDE(side) {
		const struct diff_amount *total = &noise[side].total;
		double unit = as_shares ? (double)total->period : 1;
		if (unit == 0)
			return VERDICT_NOISE;
		step[side] = step_of(&amounts[side]);
		if (amounts[side].samples < ENOUGH_SAMPLES)
			step[side] = fmax(step[side],
					  step_of(total->period ? total : &noise[!side].total));
		step[side] = fmax(step[side], 1) / unit;
		value[side] = (double)amounts[side].period / unit;
		missing[side] = noise[side].missing / unit;
	}
	int high = value[SIDE_AFTER] > value[SIDE_BEFORE];
	int low = !high;
	double limit = false_mark_chance / (double)MAX(tests, 1);
	if (chance_of_gap(value[low], step[low], value[high], step[high]) >= limit)
		return VERDICT_NOISE;

	/* At worst, all that is missing narrows the gap. */
	double most = value[low] + missing[low];
	double least = as_shares ? value[high] / (1 + missing[high]) : value[high];
	return chance_of_gap(most, step[low], least, step[high]) < limit ? VERDICT_SIGNIFICANT
									 : VERDICT_UNSURE;
}
