/* Splits a stream of bytes into records, and unpacks the compressed ones. */
#include <ctype.h>
#include <inttypes.h>
#include <zstd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "perfdata/loader.h"

enum {
	WINDOW = 256 << 10, /* stays in the CPU's cache, and holds the largest record */
	HEADROOM = MAX_RECORD_SIZE + 1,
	HIGHEST_RECORD_TYPE = 255, /* far above any in use, so a higher one is not a record */
	MAX_TRACING_DATA = 256 << 20,
	/* Stack copies, which are mostly zeros, shrink a few hundred times. */
	MAX_EXPANSION = 2000,
	/* Mappings and tasks stay in memory, and their times and addresses hardly shrink. */
	MAX_KEPT_EXPANSION = 100,
	FREE_EXPANSION = 64 << 20,
};

/* Bytes that came from, or are on their way to, `offset` in `fd`. */
struct window {
	uint8_t *bytes;
	size_t used, filled;
	int fd;
	uint64_t offset;
};

/* A window's worth of the file, behind room for the start of a record from the one before. */
struct piece {
	uint8_t *bytes;
	size_t size;
};

struct scan {
	struct loader *loader;
	int fd;
	uint64_t start, end;
	struct piece pieces[MAX_WORKERS];
	struct window file; /* between pieces, its bytes are `leftover` */
	uint8_t *leftover;
	atomic_bool stopped;

	ZSTD_DCtx *zstd;
	struct window unpacked;
	uint64_t packed_bytes, unpacked_bytes, kept_bytes;
};

static void scan_free(struct scan *scan)
{
	for (size_t i = 0; i < MAX_WORKERS; i++)
		free(scan->pieces[i].bytes);
	free(scan->leftover);
	free(scan->unpacked.bytes);
	ZSTD_freeDCtx(scan->zstd);
}

static uint64_t window_position(const struct window *window)
{
	return window->offset + window->used;
}

static size_t window_left(const struct window *window)
{
	return window->filled - window->used;
}

static void window_drop_used(struct window *window)
{
	memmove(window->bytes, window->bytes + window->used, window_left(window));
	window->offset += window->used;
	window->filled -= window->used;
	window->used = 0;
}

static bool is_record_header(struct perf_event_header header)
{
	return header.size >= sizeof(header) && header.type && header.type <= HIGHEST_RECORD_TYPE;
}

/* Takes the next record if it is whole. */
static inline const uint8_t *window_take(struct window *window)
{
	const uint8_t *record = window->bytes + window->used;
	if (window_left(window) < sizeof(struct perf_event_header))
		return NULL;
	struct perf_event_header header = record_header(record);
	if (!is_record_header(header) || header.size > window_left(window))
		return NULL;
	window->used += header.size;
	return record;
}

static bool window_at_damage(const struct window *window)
{
	return window_left(window) >= sizeof(struct perf_event_header) &&
	       !is_record_header(record_header(window->bytes + window->used));
}

static inline struct error *handle_record(struct loader *loader, const struct window *window,
					  const uint8_t *record)
{
	uint64_t offset = window->offset + (record - window->bytes);
	uint32_t type = record_header(record).type;
	if (LIKELY(type == PERF_RECORD_SAMPLE))
		index_sample(loader, record, window->fd, offset);
	else if (is_switch_record(type))
		index_switch(loader, record, window->fd, offset);
	else if (type == RECORD_CALLCHAIN_DEFERRED)
		index_deferred_chain(loader, record, window->fd, offset);
	else
		return load_record(loader, record);
	return NULL;
}

static void stop_at_damage(struct scan *scan, const char *what)
{
	loader_mark_incomplete(
		scan->loader,
		"is damaged near byte %" PRIu64 " (%s). The last %" PRIu64 " bytes were not read.",
		window_position(&scan->file), what, scan->end - window_position(&scan->file));
	scan->stopped = true;
}

static struct error *start_unpacking(struct scan *scan)
{
	struct loader *loader = scan->loader;
	if (!loader->spool.is_open) {
		TRY(spool_open(&loader->spool));
		VEC_PUSH(&loader->recording->index->descriptors, loader->spool.fd);
	}
	loader->recording->header.is_compressed = true;
	scan->unpacked = (struct window){ xmalloc(WINDOW), .fd = loader->spool.fd,
					  .offset = loader->spool.size };
	scan->zstd = ZSTD_createDCtx();
	if (!scan->zstd)
		out_of_memory();
	return NULL;
}

static struct error *spool_unpacked(struct scan *scan)
{
	TRY(spool_add(&scan->loader->spool, scan->unpacked.bytes, scan->unpacked.used));
	window_drop_used(&scan->unpacked);
	return NULL;
}

static struct error *check_expansion(const struct scan *scan, const char *what, uint64_t size,
				     unsigned limit)
{
	if (size <= FREE_EXPANSION + limit * scan->packed_bytes)
		return NULL;
	return error_new("its compressed %s expands more than %u times, which is takt's limit",
			 what, limit);
}

/* All compressed records of a file are one zstd stream, and a record may straddle two of them. */
static struct error *unpack(struct scan *scan, struct cursor packed)
{
	if (!scan->zstd)
		TRY(start_unpacking(scan));
	struct window *window = &scan->unpacked;
	ZSTD_inBuffer in = { packed.at, cursor_left(&packed), 0 };
	scan->packed_bytes += in.size;
	do {
		if (window->filled == WINDOW)
			TRY(spool_unpacked(scan));
		ZSTD_outBuffer out = { window->bytes, WINDOW, window->filled };
		size_t status = ZSTD_decompressStream(scan->zstd, &out, &in);
		scan->unpacked_bytes += out.pos - window->filled;
		window->filled = out.pos;
		TRY(check_expansion(scan, "data", scan->unpacked_bytes, MAX_EXPANSION));
		for (const uint8_t *record; (record = window_take(window));) {
			if (record_header(record).type != PERF_RECORD_SAMPLE)
				scan->kept_bytes += record_header(record).size;
			TRY(handle_record(scan->loader, window, record));
		}
		TRY(check_expansion(scan, "data other than samples", scan->kept_bytes,
				    MAX_KEPT_EXPANSION));
		if (ZSTD_isError(status) || window_at_damage(window))
			stop_at_damage(scan, "in compressed data");
	} while (!scan->stopped && (in.pos < in.size || window->filled == WINDOW));
	return NULL;
}

/* Passes over a payload that follows its record. `copy` may be NULL. */
static struct error *take_payload(struct scan *scan, uint64_t size, struct buffer *copy)
{
	struct window *window = &scan->file;
	uint64_t start = window_position(window);
	if (size > scan->end - start || (copy && size > MAX_TRACING_DATA)) {
		stop_at_damage(scan, "a payload runs past the end");
		return NULL;
	}
	if (copy) {
		copy->size = 0;
		if (file_read_at(window->fd, buffer_reserve(copy, size), size, start) !=
		    (ssize_t)size)
			return error_errno("reading failed");
		copy->size = size;
	}
	index_close_block(scan->loader);
	if (size <= window_left(window))
		window->used += size;
	else
		*window =
			(struct window){ window->bytes, .fd = window->fd, .offset = start + size };
	return NULL;
}

static struct error *handle_file_record(struct scan *scan, const uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));
	switch (header.type) {
	case RECORD_COMPRESSED:
		return unpack(scan, in);
	case RECORD_COMPRESSED2: {
		struct cursor packed = cursor_split(&in, cursor_u64(&in));
		if (in.overran)
			stop_at_damage(scan, "in compressed data");
		return in.overran ? NULL : unpack(scan, packed);
	}
	case RECORD_AUXTRACE:
		scan->loader->recording->totals.has_hardware_trace = true;
		return take_payload(scan, cursor_u64(&in), NULL);
	case RECORD_TRACING_DATA:
		return take_payload(scan, cursor_u32(&in), &scan->loader->recording->tracing_data);
	default:
		return handle_record(scan->loader, &scan->file, record);
	}
}

static bool only_text_is_left(const struct scan *scan)
{
	uint64_t start = window_position(&scan->file);
	uint64_t size = scan->end - start;
	AUTO_FREE uint8_t *text = xmalloc(HEADROOM);
	if (size <= sizeof(struct perf_event_header) || size > HEADROOM ||
	    file_read_at(scan->fd, text, size, start) != (ssize_t)size)
		return false;
	for (size_t at = 0; at < size; at++)
		if (!isprint(text[at]) && !isspace(text[at]))
			return false;
	return true;
}

static void explain_leftovers(struct scan *scan)
{
	struct loader *loader = scan->loader;
	if (only_text_is_left(scan))
		warnings_add(loader->warnings,
			     "%s ends with %zu bytes of text, which were ignored.\nWhen recording "
			     "to a pipe, keep standard error apart from standard output.",
			     loader->recording->name,
			     (size_t)(scan->end - window_position(&scan->file)));
	else if (window_at_damage(&scan->file))
		stop_at_damage(scan, "not a record");
	else if (window_left(&scan->file) || window_left(&scan->unpacked))
		loader_mark_incomplete(
			loader, "is cut off in the middle of a record. All before that was read.");
}

static struct error *read_piece(void *context, unsigned worker, size_t number)
{
	struct scan *scan = context;
	struct piece *piece = &scan->pieces[worker];
	uint64_t offset = scan->start + (uint64_t)number * WINDOW;
	if (!piece->bytes)
		piece->bytes = xmalloc(HEADROOM + WINDOW);
	ssize_t got = scan->stopped ? 0
				    : file_read_at(scan->fd, piece->bytes + HEADROOM,
						   MIN(WINDOW, scan->end - offset), offset);
	piece->size = MAX(got, 0);
	return got < 0 ? error_errno("reading failed") : NULL;
}

static struct error *scan_piece(void *context, unsigned worker, size_t number)
{
	struct scan *scan = context;
	struct window *window = &scan->file;
	const struct piece *piece = &scan->pieces[worker];
	progress_add(scan->loader->recording->progress, piece->size);
	/* A payload may have covered the start of the piece, or all of it. */
	uint64_t skipped =
		window->offset + window->filled - (scan->start + (uint64_t)number * WINDOW);
	if (scan->stopped || skipped >= piece->size)
		return NULL;
	window->bytes = memcpy(piece->bytes + HEADROOM + skipped - window->filled, scan->leftover,
			       window->filled);
	window->filled += piece->size - skipped;

	for (const uint8_t *record; (record = window_take(window));) {
		if (LIKELY(record_header(record).type < RECORD_FIRST_FROM_RECORDER)) {
			TRY(handle_record(scan->loader, window, record));
			continue;
		}
		TRY(handle_file_record(scan, record));
		if (scan->stopped)
			return NULL;
	}
	if (window_at_damage(window)) {
		explain_leftovers(scan);
		scan->stopped = true;
		return NULL;
	}
	window_drop_used(window);
	window->bytes = memcpy(scan->leftover, window->bytes, window->filled);
	return NULL;
}

/* Records must be taken in order, but while one worker does that, the next can read. */
struct error *scan_records(struct loader *loader, int fd, uint64_t start, uint64_t end)
{
	AUTO(scan_free)
	struct scan scan = { loader, fd, start, end, .leftover = xmalloc(HEADROOM) };
	scan.file = (struct window){ scan.leftover, .fd = fd, .offset = start };
	TRY(parallel_run(howmany(end - start, WINDOW), read_piece, scan_piece, &scan));
	if (!scan.stopped)
		explain_leftovers(&scan);
	return scan.zstd ? spool_unpacked(&scan) : NULL;
}
