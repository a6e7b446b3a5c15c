/* Buckets for any 64-bit value: exact below 128, and then 64 to each power of two. */
#pragma once

#include <stdint.h>

enum {
	BUCKET_BITS = 6,
	BUCKETS_PER_OCTAVE = 1 << BUCKET_BITS,
	OCTAVE_COUNT = 64 - BUCKET_BITS + 1,
	BUCKET_COUNT = OCTAVE_COUNT * BUCKETS_PER_OCTAVE
};

static inline unsigned bucket_of(uint64_t value)
{
	unsigned shift = 63 - BUCKET_BITS - (unsigned)__builtin_clzll(value | BUCKETS_PER_OCTAVE);
	return shift * BUCKETS_PER_OCTAVE + (unsigned)(value >> shift);
}

static inline unsigned bucket_shift(unsigned bucket)
{
	return bucket < BUCKETS_PER_OCTAVE ? 0 : bucket / BUCKETS_PER_OCTAVE - 1;
}

static inline uint64_t bucket_lowest(unsigned bucket)
{
	unsigned shift = bucket_shift(bucket);
	return (uint64_t)(bucket - shift * BUCKETS_PER_OCTAVE) << shift;
}

static inline uint64_t bucket_highest(unsigned bucket)
{
	return bucket_lowest(bucket) + ((UINT64_C(1) << bucket_shift(bucket)) - 1);
}
