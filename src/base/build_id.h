/* What tells one build of a binary from another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
	BUILD_ID_MAX = 20
};

struct build_id {
	uint8_t bytes[BUILD_ID_MAX]; /* a longer id is cut; the rest of a shorter one is zero */
	uint8_t size;		     /* 0 when unknown */
	bool is_content_hash;	     /* takt's hash of a file that has no GNU build id */
};

/* Sizes are not compared, because perf before 5.11 padded every id to 20 bytes. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->is_content_hash == b->is_content_hash &&
	       memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}
