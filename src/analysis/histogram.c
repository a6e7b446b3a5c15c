#include "analysis/histogram.h"

#include <math.h>

static uint64_t *octave_at(struct histogram *histogram, unsigned octave)
{
	if (UNLIKELY(!histogram->octaves[octave]))
		histogram->octaves[octave] = xcalloc(BUCKETS_PER_OCTAVE, sizeof(uint64_t));
	return histogram->octaves[octave];
}

static void widen(struct histogram *histogram, uint64_t min, uint64_t max, uint64_t count)
{
	histogram->min = histogram->count ? MIN(histogram->min, min) : min;
	histogram->max = MAX(histogram->max, max);
	histogram->count += count;
}

void histogram_add(struct histogram *histogram, uint64_t value, uint64_t times)
{
	if (!times)
		return;
	unsigned bucket = bucket_of(value);
	octave_at(histogram, bucket / BUCKETS_PER_OCTAVE)[bucket % BUCKETS_PER_OCTAVE] += times;
	widen(histogram, value, value, times);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	for (unsigned octave = 0; octave < OCTAVE_COUNT; octave++)
		for (unsigned i = 0; from->octaves[octave] && i < BUCKETS_PER_OCTAVE; i++)
			octave_at(into, octave)[i] += from->octaves[octave][i];
	widen(into, from->min, from->max, from->count);
}

bool histogram_next_bin(const struct histogram *histogram, unsigned per_octave, unsigned *position,
			struct histogram_bin *bin)
{
	unsigned width = BUCKETS_PER_OCTAVE / per_octave;
	while (*position < BUCKET_COUNT) {
		unsigned first = *position;
		const uint64_t *counts = histogram->octaves[first / BUCKETS_PER_OCTAVE];
		*position += counts ? width : BUCKETS_PER_OCTAVE;
		uint64_t count = 0;
		for (unsigned i = 0; counts && i < width; i++)
			count += counts[first % BUCKETS_PER_OCTAVE + i];
		if (count) {
			*bin = (struct histogram_bin){ bucket_lowest(first),
						       bucket_highest(first + width - 1), count };
			return true;
		}
	}
	return false;
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent)
{
	double rank = ceil((double)histogram->count * percent / 100);
	if (rank <= 1)
		return histogram->min;
	if (rank >= (double)histogram->count)
		return histogram->max;
	uint64_t seen = 0;
	struct histogram_bin bin;
	for (unsigned at = 0; histogram_next_bin(histogram, BUCKETS_PER_OCTAVE, &at, &bin);) {
		seen += bin.count;
		uint64_t middle = bin.lowest + (bin.highest - bin.lowest) / 2;
		if ((double)seen >= rank)
			return MIN(MAX(middle, histogram->min), histogram->max);
	}
	return histogram->max;
}

void histogram_free(struct histogram *histogram)
{
	for (unsigned octave = 0; octave < OCTAVE_COUNT; octave++)
		free(histogram->octaves[octave]);
	*histogram = (struct histogram){ 0 };
}
