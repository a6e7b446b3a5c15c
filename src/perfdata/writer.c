#include "perfdata/writer.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "perfdata/writer_features.h"

enum {
	MAX_PIPE_IDS = 8000, /* what fits in a RECORD_ATTR */
	UPDATE_NAME = 2,     /* the kind of a RECORD_EVENT_UPDATE */
};

struct writer {
	int fd;
	bool is_pipe;
	int failure; /* the errno of the write that failed */
	struct file_header header;
	uint64_t written;
	uint64_t preamble_end; /* of the records that stand in for feature sections */
	bool round_has_records;
	struct buffer ready, uncompressed;
	ZSTD_CCtx *compressor;
	struct buffer features[WRITTEN_FEATURES];
};

static void put_file_start(struct writer *writer, const struct writer_setup *setup)
{
	struct buffer *out = &writer->ready;
	struct file_header *header = &writer->header;
	uint32_t attr_size = writer_attr_size(setup);
	AUTO(buffer_free) struct buffer attrs = { 0 };
	buffer_repeat(out, 0, sizeof(*header));
	for (size_t i = 0; i < setup->event_count; i++) {
		const struct writer_event *event = &setup->events[i];
		struct file_section ids = { out->size, event->id_count * sizeof(uint64_t) };
		put_attr(&attrs, &event->attr, attr_size);
		buffer_add(&attrs, &ids, sizeof(ids));
		buffer_add(out, event->ids, ids.size);
	}
	memcpy(header->magic, PERFDATA_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	header->attr_size = attr_size + sizeof(struct file_section);
	header->attrs = (struct file_section){ out->size, attrs.size };
	buffer_add(out, attrs.data, attrs.size);
	header->data.offset = out->size;
	memcpy(out->data, header, sizeof(*header));
}

static struct error *put_pipe_start(struct buffer *out, const struct writer_setup *setup)
{
	uint32_t attr_size = writer_attr_size(setup);
	buffer_add_text(out, PERFDATA_MAGIC);
	put_u64(out, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < setup->event_count; i++) {
		const struct writer_event *event = &setup->events[i];
		/* Ids only serve to tell events apart, so a lone event can do without some. */
		if (event->id_count > MAX_PIPE_IDS && setup->event_count > 1)
			return error_new("a pipe cannot carry several events for so many threads\n"
					 "Record to a file, or use -a.");
		size_t start = put_record_begin(out, RECORD_ATTR, 0);
		put_attr(out, &event->attr, attr_size);
		buffer_add(out, event->ids, MIN(event->id_count, MAX_PIPE_IDS) * sizeof(uint64_t));
		put_record_end(out, start);
	}
	return NULL;
}

static void put_tracing_data(struct buffer *out, const struct buffer *data)
{
	size_t padding = -data->size % 8;
	size_t start = put_record_begin(out, RECORD_TRACING_DATA, 0);
	put_u32(out, data->size + padding);
	put_record_end(out, start);
	buffer_add(out, data->data, data->size);
	buffer_repeat(out, 0, padding);
}

static void put_preamble(struct writer *writer, const struct writer_setup *setup)
{
	struct buffer *out = &writer->ready;
	for (size_t feature = FEATURE_HOSTNAME; feature < WRITTEN_FEATURES; feature++) {
		const struct buffer *content = &writer->features[feature];
		if (!content->size || content->size > MAX_RECORD_SIZE - 32)
			continue;
		size_t start = put_record_begin(out, RECORD_FEATURE, 0);
		put_u64(out, feature);
		buffer_add(out, content->data, content->size);
		put_record_end(out, start);
	}
	for (size_t i = 0; i < setup->event_count; i++) {
		size_t start = put_record_begin(out, RECORD_EVENT_UPDATE, 0);
		put_u64(out, UPDATE_NAME);
		put_u64(out, setup->events[i].ids[0]);
		put_padded_text(out, setup->events[i].name);
		put_record_end(out, start);
	}
	if (setup->tracing_data->size)
		put_tracing_data(out, setup->tracing_data);
	writer->preamble_end = out->size;
}

struct error *writer_start(const struct writer_setup *setup, struct writer **out)
{
	struct writer *writer = *out = xcalloc(1, sizeof(*writer));
	writer->fd = setup->fd;
	writer->is_pipe = setup->is_pipe;
	if (setup->compression) {
		writer->compressor = ZSTD_createCCtx();
		if (!writer->compressor)
			out_of_memory();
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       setup->compression);
	}
	writer_describe(setup, writer->features);
	if (setup->is_pipe)
		TRY(put_pipe_start(&writer->ready, setup));
	else
		put_file_start(writer, setup);
	put_preamble(writer, setup);
	put_record_end(&writer->ready, put_note_begin(&writer->ready, NOTE_BEGIN));
	return NULL;
}

/* All slices form one zstd stream. Their records take no padding, which would be read as data. */
static void compress_slice(struct writer *writer, const char *bytes, size_t size)
{
	struct perf_event_header header = { RECORD_COMPRESSED, 0, sizeof(header) };
	char *record = buffer_reserve(&writer->ready, MAX_RECORD_SIZE);
	ZSTD_inBuffer in = { bytes, size, 0 };
	ZSTD_outBuffer out = { record + sizeof(header), MAX_RECORD_SIZE - sizeof(header), 0 };
	if (ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush) != 0)
		writer->failure = ENOMEM;
	header.size += out.pos;
	memcpy(record, &header, sizeof(header));
	writer->ready.size += header.size;
}

static void compress_pending(struct writer *writer)
{
	struct buffer *in = &writer->uncompressed;
	for (size_t at = 0; at < in->size; at += COMPRESSED_SLICE)
		compress_slice(writer, in->data + at, MIN(in->size - at, COMPRESSED_SLICE));
	in->size = 0;
}

void writer_add(struct writer *writer, const void *records, size_t size)
{
	buffer_add(writer->compressor ? &writer->uncompressed : &writer->ready, records, size);
	writer->round_has_records |= size > 0;
}

void writer_add_own(struct writer *writer, const void *records, size_t size)
{
	if (size)
		compress_pending(writer);
	buffer_add(&writer->ready, records, size);
}

void writer_end_round(struct writer *writer)
{
	struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	if (writer->round_has_records)
		writer_add_own(writer, &round, sizeof(round));
	writer->round_has_records = false;
}

size_t writer_pending(const struct writer *writer)
{
	return writer->ready.size + writer->uncompressed.size;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->written;
}

static void write_ready(struct writer *writer)
{
	if (!writer->failure && !file_write_all(writer->fd, writer->ready.data, writer->ready.size))
		writer->failure = errno;
	if (!writer->failure)
		writer->written += writer->ready.size;
	writer->ready.size = 0;
}

static void write_header(struct writer *writer)
{
	if (!writer->failure && pwrite(writer->fd, &writer->header, sizeof(writer->header), 0) < 0)
		writer->failure = errno;
}

static struct error *outcome(const struct writer *writer)
{
	errno = writer->failure;
	return writer->failure ? error_errno("cannot write the recording") : NULL;
}

struct error *writer_flush(struct writer *writer)
{
	compress_pending(writer);
	if (writer->ready.size) {
		write_ready(writer);
		writer->header.data.size = writer->written - writer->header.data.offset;
		if (!writer->is_pipe)
			write_header(writer);
	}
	return outcome(writer);
}

static void put_feature_sections(struct writer *writer)
{
	const struct buffer *features = writer->features;
	uint64_t offset = writer->written;
	for (size_t i = 0; i < WRITTEN_FEATURES; i++)
		offset += features[i].size ? sizeof(struct file_section) : 0;
	for (size_t i = 0; i < WRITTEN_FEATURES; i++) {
		if (features[i].size) {
			writer->header.features[0] |= 1ULL << i;
			put_u64(&writer->ready, offset);
			put_u64(&writer->ready, features[i].size);
			offset += features[i].size;
		}
	}
	for (size_t i = 0; i < WRITTEN_FEATURES; i++)
		buffer_add(&writer->ready, features[i].data, features[i].size);
}

struct error *writer_finish(struct writer *writer, const struct buffer *build_ids)
{
	compress_pending(writer);
	put_record_end(&writer->ready, put_note_begin(&writer->ready, NOTE_END));
	TRY(writer_flush(writer));
	if (writer->is_pipe)
		return NULL;
	/* The sections take over from the preamble, which some perf commands would trip on. */
	writer->header.data = (struct file_section){ writer->preamble_end,
						     writer->written - writer->preamble_end };
	buffer_add(&writer->features[FEATURE_BUILD_ID], build_ids->data, build_ids->size);
	put_feature_sections(writer);
	write_ready(writer);
	write_header(writer);
	return outcome(writer);
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; i < WRITTEN_FEATURES; i++)
		buffer_free(&writer->features[i]);
	buffer_free(&writer->ready);
	buffer_free(&writer->uncompressed);
	ZSTD_freeCCtx(writer->compressor);
	free(writer);
}
