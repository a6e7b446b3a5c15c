/* What is added up for each task during the replay. It stays small for many tasks. */
#pragma once

#include "analysis/histogram.h"

/* A distribution that costs two bytes a value, until a histogram is cheaper. All zeros is empty. */
struct delay_tally {
	VEC(uint16_t) buckets;
	struct histogram *older;
};

void delay_tally_make_room(struct delay_tally *tally);

static inline void delay_tally_add(struct delay_tally *tally, uint64_t ns)
{
	if (UNLIKELY(tally->buckets.count == tally->buckets.capacity))
		delay_tally_make_room(tally);
	tally->buckets.items[tally->buckets.count++] = (uint16_t)bucket_of(ns);
}

/* Each value arrives as the middle of its bucket. */
void delay_tally_add_to(const struct delay_tally *tally, struct histogram *into);
void delay_tally_free(struct delay_tally *tally);

struct holder_slot {
	uint64_t ns; /* 0 if the slot is free */
	uint32_t name;
};

/* Time by the name that held the CPU. All zeros is empty. */
struct holder_tally {
	struct holder_slot *slots;
	uint32_t capacity, count;
	uint32_t refusals_left; /* of small newcomers, before room is made again */
	uint64_t unlisted_ns;
};

/*
 * Every task can wait for every other, so tallies share a budget: `spare_slots`, or NULL for no
 * limit. Once it is spent, a full tally moves its smaller half to `unlisted_ns`.
 */
void holder_tally_add_new(struct holder_tally *tally, uint32_t name, uint64_t ns,
			  size_t *spare_slots);

static inline struct holder_slot *holder_tally_probe(const struct holder_tally *tally,
						     uint32_t name)
{
	uint32_t at = (name * 0x9e3779b1U >> 12) & (tally->capacity - 1);
	while (tally->slots[at].ns && tally->slots[at].name != name)
		at = (at + 1) & (tally->capacity - 1);
	return &tally->slots[at];
}

static inline void holder_tally_add(struct holder_tally *tally, uint32_t name, uint64_t ns,
				    size_t *spare_slots)
{
	struct holder_slot *slot = tally->slots ? holder_tally_probe(tally, name) : NULL;
	if (LIKELY(slot && slot->ns))
		slot->ns += ns;
	else if (ns)
		holder_tally_add_new(tally, name, ns, spare_slots);
}

void holder_tally_merge(struct holder_tally *into, const struct holder_tally *from);
/* Puts the `count` used slots first, largest first. Nothing may be added afterwards. */
void holder_tally_rank(struct holder_tally *tally);
void holder_tally_free(struct holder_tally *tally);
