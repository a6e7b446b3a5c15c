/* A sample record, taken apart. */
#pragma once

#include "base/cursor.h"
#include "perfdata/event.h"

#define NO_ID UINT32_MAX /* a pid, tid or cpu that the sample does not have */

static inline struct perf_event_header record_header(const uint8_t *record)
{
	struct perf_event_header header;
	memcpy(&header, record, sizeof(header));
	return header;
}

static inline bool is_switch_record(uint32_t type)
{
	return type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* Unaligned 64-bit words inside a record. */
struct words {
	const uint8_t *bytes;
	uint64_t count;
};

static inline uint64_t word_at(struct words words, uint64_t index)
{
	return load_u64(words.bytes + 8 * index);
}

/* Pointers lead into the reader's buffer, and are valid during the visit. Absent fields are 0. */
struct sample {
	const struct event *event;
	/* Orders samples and changes: the time or, in recordings without one, the place in the
	 * file. */
	uint64_t moment;
	uint64_t time, ip, period, address, id;
	uint32_t pid, tid, cpu;
	bool is_switch; /* no sample, but a context-switch record: see `struct sample_visitor` */
	uint16_t misc;	/* of the record's header: holds the CPU mode */
	struct words callchain; /* leaf first, with PERF_CONTEXT_ markers */
	struct words deferred;	/* its user part, if the kernel delivered that later */
	struct words counters;	/* PERF_SAMPLE_READ, as `attr.read_format` lays it out */
	struct words branches;	/* from, to and flags for each branch */
	const uint8_t *raw;
	uint32_t raw_size;
	uint64_t user_abi;
	struct words user_registers; /* those in `attr.sample_regs_user`, lowest bit first */
	const uint8_t *user_stack;
	uint64_t user_stack_size; /* the part that the kernel filled */
	uint64_t weight, data_source, physical_address;
};

/*
 * Parses a whole record of `event`, whose header's size the caller has checked.
 * Returns false if its fields do not fit. Sets all but `moment`.
 */
bool sample_parse(const struct event *event, const uint8_t *record, struct sample *out);

struct sample_offsets sample_offsets_of(const struct perf_event_attr *attr);

/* Accepts what sample_parse() does, but sets only `time` and `cpu`. Needs `offsets.rest`. */
static inline bool sample_peek(const struct event *event, const uint8_t *record, struct sample *out)
{
	struct cursor in = cursor_over(record, record_header(record).size);
	if (UNLIKELY(!cursor_take(&in, event->offsets.rest)))
		return false;
	out->time = event->offsets.time ? load_u64(record + event->offsets.time) : 0;
	out->cpu = event->offsets.cpu ? load_u32(record + event->offsets.cpu) : NO_ID;
	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		cursor_take_array(&in, cursor_u64(&in), 8);
	if (event->attr.sample_type & PERF_SAMPLE_RAW)
		cursor_take(&in, cursor_u32(&in));
	return !in.overran;
}

/*
 * Reads the fields that the kernel appends to other records than samples, and leaves the rest of
 * `out` empty. Returns their size, which is 0 if the record has none.
 */
size_t sample_parse_trailer(const struct event *event, const uint8_t *record, struct sample *out);

struct counter {
	uint64_t id, value;
};

/* The values in `counters`. There are none unless they have ids, which say whose they are. */
size_t sample_counter_count(const struct sample *sample);
struct counter sample_counter_at(const struct sample *sample, size_t index);
