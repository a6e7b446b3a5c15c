/* Numbers as people read them. */
#pragma once

#include "base/buffer.h"

/* Three digits and a unit: "812 ns", "45.6 us", "1.20 ms", "33.4 s", "1250 s". */
void units_add_duration(struct buffer *out, uint64_t ns);
/* Seconds to the microsecond, "602.830021", with `width` columns before the point. */
void units_add_moment(struct buffer *out, uint64_t ns, unsigned width);
/* "12.34%", or "-" if `whole` is 0. */
void units_add_share(struct buffer *out, uint64_t part, uint64_t whole);
/* "1,234,567" */
void units_add_count(struct buffer *out, uint64_t count);
/* "1 sample", "1,200 samples" */
void units_add_counted(struct buffer *out, uint64_t count, const char *noun);
