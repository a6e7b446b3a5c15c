/* Where a recording's samples lie. The scan builds it, and visits read it. */
#pragma once

#include "base/map.h"
#include "perfdata/recording.h"
#include "perfdata/sample.h"

/* Whole records that lie together, mostly from one CPU and so mostly in time order. */
struct block {
	int fd;
	uint32_t size;
	uint64_t offset;
	uint64_t earliest, latest; /* moments of its samples */
	uint64_t first_number;	   /* how many samples come before it */
	uint32_t first_baseline, baseline_count;
};

/* A counter's value before the block that refers to it. */
struct baseline {
	uint64_t stream, value;
};

struct deferred_chain {
	int fd;
	uint32_t count;
	uint64_t offset; /* of its addresses */
};

enum {
	ID_SHORTCUTS = 1024
};

struct sample_index {
	VEC(int) descriptors; /* to close */
	VEC(struct block) blocks;
	bool block_is_closed; /* the next sample must start a new one */
	VEC(struct baseline) baselines;
	VEC(struct deferred_chain) deferred;
	struct map deferred_by_cookie;

	struct map event_by_id;
	/* The kernel counts ids up, so their low bits find most of them sooner than the map. */
	struct known_id {
		uint64_t id; /* 0 if the slot is free */
		uint32_t event;
	} id_shortcuts[ID_SHORTCUTS];
	unsigned
		id_offset; /* of the id in a sample record; 0 if there is none or no need for one */
	bool is_timed;	   /* moments are times, not sample numbers */
};

static inline void index_add_id(struct sample_index *index, uint64_t id, uint32_t event)
{
	map_put(&index->event_by_id, id, event);
	index->id_shortcuts[id % ID_SHORTCUTS] = (struct known_id){ id, event };
}

/* The event of an id. perf gives the id 0 to records that it made up itself. */
static inline const struct event *event_of_id(const struct recording *recording, uint64_t id)
{
	const struct known_id *known = &recording->index->id_shortcuts[id % ID_SHORTCUTS];
	if (LIKELY(known->id == id && id))
		return &recording->events.items[known->event];
	uint32_t found = map_get(&recording->index->event_by_id, id);
	if (found != MAP_ABSENT)
		return &recording->events.items[found];
	return id == 0 ? recording->events.items : NULL;
}

/* The event of a sample record, or NULL. */
static inline const struct event *event_of_record(const struct recording *recording,
						  const uint8_t *record)
{
	unsigned id_offset = recording->index->id_offset;
	if (!id_offset)
		return recording->events.items;
	return id_offset + 8 <= record_header(record).size
		       ? event_of_id(recording, load_u64(record + id_offset))
		       : NULL;
}

/* Parses a sample record. Returns false if it is damaged or belongs to no known event. */
static inline bool decode_sample(const struct recording *recording, const uint8_t *record,
				 struct sample *out)
{
	const struct event *event = event_of_record(recording, record);
	return event && sample_parse(event, record, out);
}

/* Parses the trailer of any other record from the kernel. Returns its size. */
static inline size_t decode_trailer(const struct recording *recording, const uint8_t *record,
				    struct sample *out)
{
	static const struct event none;
	const struct event *event = recording->events.count ? recording->events.items : &none;
	/* Events may differ in their fields only if all end with the identifier. */
	size_t size = record_header(record).size;
	if ((event->attr.sample_type & PERF_SAMPLE_IDENTIFIER) &&
	    size >= sizeof(struct perf_event_header) + 8) {
		const struct event *own = event_of_id(recording, load_u64(record + size - 8));
		event = own ? own : event;
	}
	return sample_parse_trailer(event, record, out);
}

/* Names the running total that a counter value belongs to: inherited events count per thread. */
static inline uint64_t counter_stream(const struct sample *sample, struct counter counter)
{
	return sample->event->attr.inherit ? hash_u64(counter.id) + sample->tid : counter.id;
}

static inline uint64_t deferred_key(uint64_t cookie, uint32_t tid)
{
	return hash_u64(cookie) + tid;
}
