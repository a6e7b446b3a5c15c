#include "perfdata/writer_records.h"

void put_padded_text(struct buffer *out, const char *text)
{
	buffer_add_text(out, text);
	buffer_repeat(out, 0, 8 - strlen(text) % 8);
}

size_t put_record_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { type, misc, 0 };
	buffer_add(out, &header, sizeof(header));
	return out->size - sizeof(header);
}

size_t put_note_begin(struct buffer *out, enum note_kind kind)
{
	size_t start = put_record_begin(out, RECORD_EVENT_TYPE, 0);
	buffer_add_text(out, NOTE_MAGIC);
	put_u64(out, kind);
	return start;
}

void put_record_end(struct buffer *out, size_t start)
{
	buffer_repeat(out, 0, (start - out->size) % 8);
	uint16_t size = out->size - start;
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

void put_sample_id(struct buffer *out, uint64_t sample_type, uint64_t id)
{
	static const uint64_t fields[] = { PERF_SAMPLE_TID, PERF_SAMPLE_TIME,
					   PERF_SAMPLE_ID,  PERF_SAMPLE_STREAM_ID,
					   PERF_SAMPLE_CPU, PERF_SAMPLE_IDENTIFIER };
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (sample_type & fields[i])
			put_u64(out,
				fields[i] & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? id : 0);
}

void put_build_id_record(struct buffer *out, const char *path, const struct build_id *id,
			 bool in_kernel)
{
	uint16_t mode = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	size_t start = put_record_begin(out, RECORD_BUILD_ID, mode | BUILD_ID_HAS_SIZE);
	put_u32(out, UINT32_MAX); /* the host, and not a guest */
	buffer_add(out, id->bytes, BUILD_ID_MAX);
	buffer_add_char(out, (char)id->size);
	buffer_repeat(out, 0, 3);
	put_padded_text(out, path);
	put_record_end(out, start);
}
