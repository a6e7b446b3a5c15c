/* Laying out single records. */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "perfdata/format.h"

static inline void put_u32(struct buffer *out, uint32_t value)
{
	buffer_add(out, &value, sizeof(value));
}

static inline void put_u64(struct buffer *out, uint64_t value)
{
	buffer_add(out, &value, sizeof(value));
}

/* With its NUL, and padded to a multiple of 8 bytes. */
void put_padded_text(struct buffer *out, const char *text);

/* These return where the record starts, for put_record_end(), which pads it and sets its size. */
size_t put_record_begin(struct buffer *out, uint32_t type, uint16_t misc);
size_t put_note_begin(struct buffer *out, enum note_kind kind);
void put_record_end(struct buffer *out, size_t start);

/* The sample id that ends a kernel-type record made by the recorder. Its time is 0. */
void put_sample_id(struct buffer *out, uint64_t sample_type, uint64_t id);

void put_build_id_record(struct buffer *out, const char *path, const struct build_id *id,
			 bool in_kernel);
