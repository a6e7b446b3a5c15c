/*
 * Writes perf.data. Whatever has been flushed is a readable recording: until the end, the features
 * stand in the data as records, and the header's data size is kept current.
 * After a failed write nothing more is written, and every flush returns the error.
 */
#pragma once

#include "base/error.h"
#include "perfdata/writer_records.h"

struct writer_event {
	struct perf_event_attr attr;
	const char *name;
	size_t leader; /* the index of its group's leader, or its own */
	const uint64_t *ids;
	size_t id_count; /* at least 1 */
};

/* Needed only during writer_start(). */
struct writer_setup {
	int fd; /* stays the caller's */
	bool is_pipe;
	int compression; /* a zstd level, or 0 */
	const struct writer_event *events;
	size_t event_count;
	char **command_line;
	const struct buffer *tracing_data; /* empty without tracepoints */
};

struct writer;

/* Writes nothing before the first flush. */
MUST_CHECK struct error *writer_start(const struct writer_setup *setup, struct writer **out);

/* Whole records of the kernel's types. These are compressed. */
void writer_add(struct writer *writer, const void *records, size_t size);
/* Whole records of the recorder's types, such as notes. */
void writer_add_own(struct writer *writer, const void *records, size_t size);
/* Promises that no later record is older than those added before the previous call. */
void writer_end_round(struct writer *writer);

/* Bytes that wait for a flush, and bytes written. */
size_t writer_pending(const struct writer *writer);
uint64_t writer_size(const struct writer *writer);

MUST_CHECK struct error *writer_flush(struct writer *writer);
/* `build_ids` holds RECORD_BUILD_ID records, for the file form's table. */
MUST_CHECK struct error *writer_finish(struct writer *writer, const struct buffer *build_ids);
void writer_free(struct writer *writer);
