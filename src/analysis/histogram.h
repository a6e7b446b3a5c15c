/* A distribution of 64-bit values, with percentiles within 0.8%. It takes 512 bytes an octave. */
#pragma once

#include "base/memory.h"
#include "lib/buckets.h"

/* All zeros is empty. */
struct histogram {
	uint64_t count, min, max;
	uint64_t *octaves[OCTAVE_COUNT];
};

/* `count` values lie from `lowest` to `highest`, both included. */
struct histogram_bin {
	uint64_t lowest, highest, count;
};

/* Adds `value`, `times` times over. */
void histogram_add(struct histogram *histogram, uint64_t value, uint64_t times);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* The least value that `percent` of all values do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

/*
 * Steps through the bins that are not empty, in order. Start with `*position` at 0.
 * `per_octave` is a power of two, up to BUCKETS_PER_OCTAVE.
 */
bool histogram_next_bin(const struct histogram *histogram, unsigned per_octave, unsigned *position,
			struct histogram_bin *bin);

void histogram_free(struct histogram *histogram);
