#include "base/rank.h"

/* Byte by byte from the top, it keeps the values that agree with the one it seeks. */
uint64_t value_at_rank(uint64_t *values, size_t count, size_t rank)
{
	uint64_t bits = 1;
	for (size_t i = 0; i < count; i++)
		bits |= values[i];
	for (int shift = (63 - __builtin_clzll(bits)) / 8 * 8; shift >= 0; shift -= 8) {
		size_t counts[UINT8_MAX + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			counts[(uint8_t)(values[i] >> shift)]++;
		uint8_t byte = UINT8_MAX;
		for (; counts[byte] < rank; byte--)
			rank -= counts[byte];
		if (counts[byte] == count)
			continue;
		size_t kept = 0;
		for (size_t i = 0; i < count; i++) {
			values[kept] = values[i];
			kept += (uint8_t)(values[i] >> shift) == byte;
		}
		count = kept;
	}
	return values[0];
}
