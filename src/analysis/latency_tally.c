#include "analysis/latency_tally.h"

enum {
	MOST_LOOSE_VALUES = 4096,
	FIRST_SLOTS = 8,
	REFUSALS_PER_SLOT = 64, /* making room sorts, so it must be rare */
	ASSURED_SLOTS = 64,	/* that a tally gets whatever the budget */
};

static void add_loose_values(const struct delay_tally *tally, struct histogram *into)
{
	VEC_FOR_EACH(bucket, &tally->buckets) {
		uint64_t lowest = bucket_lowest(*bucket);
		histogram_add(into, lowest + (bucket_highest(*bucket) - lowest) / 2, 1);
	}
}

void delay_tally_make_room(struct delay_tally *tally)
{
	if (tally->buckets.count < MOST_LOOSE_VALUES) {
		VEC_RESERVE(&tally->buckets, tally->buckets.count + 1);
		return;
	}
	if (!tally->older)
		tally->older = xcalloc(1, sizeof(*tally->older));
	add_loose_values(tally, tally->older);
	tally->buckets.count = 0;
}

void delay_tally_add_to(const struct delay_tally *tally, struct histogram *into)
{
	add_loose_values(tally, into);
	if (tally->older)
		histogram_merge(into, tally->older);
}

void delay_tally_free(struct delay_tally *tally)
{
	VEC_FREE(&tally->buckets);
	if (tally->older)
		histogram_free(tally->older);
	free(tally->older);
	tally->older = NULL;
}

static int compare_slots(const void *left, const void *right)
{
	const struct holder_slot *a = left;
	const struct holder_slot *b = right;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->name, b->name);
}

void holder_tally_rank(struct holder_tally *tally)
{
	if (tally->slots)
		qsort(tally->slots, tally->capacity, sizeof(*tally->slots), compare_slots);
}

static void make_room(struct holder_tally *tally, size_t *spare_slots)
{
	struct holder_tally old = *tally;
	bool is_charged = spare_slots && old.capacity >= ASSURED_SLOTS;
	if (is_charged && *spare_slots < old.capacity) {
		holder_tally_rank(&old);
		tally->refusals_left = REFUSALS_PER_SLOT * old.capacity;
		for (tally->count /= 2; old.count > tally->count; old.slots[old.count].ns = 0)
			tally->unlisted_ns += old.slots[--old.count].ns;
	} else {
		tally->capacity = MAX(FIRST_SLOTS, 2 * old.capacity);
		if (is_charged)
			*spare_slots -= old.capacity;
	}
	tally->slots = xcalloc(tally->capacity, sizeof(*tally->slots));
	for (uint32_t i = 0; old.slots && i < old.capacity; i++)
		if (old.slots[i].ns)
			*holder_tally_probe(tally, old.slots[i].name) = old.slots[i];
	free(old.slots);
}

void holder_tally_add_new(struct holder_tally *tally, uint32_t name, uint64_t ns,
			  size_t *spare_slots)
{
	bool is_full = !tally->slots || tally->count >= tally->capacity / 4 * 3;
	if (is_full && tally->refusals_left && ns <= tally->unlisted_ns / 8) {
		tally->refusals_left--;
		tally->unlisted_ns += ns;
		return;
	}
	if (is_full)
		make_room(tally, spare_slots);
	*holder_tally_probe(tally, name) = (struct holder_slot){ ns, name };
	tally->count++;
}

void holder_tally_merge(struct holder_tally *into, const struct holder_tally *from)
{
	for (uint32_t i = 0; i < from->capacity; i++)
		if (from->slots[i].ns)
			holder_tally_add(into, from->slots[i].name, from->slots[i].ns, NULL);
	into->unlisted_ns += from->unlisted_ns;
}

void holder_tally_free(struct holder_tally *tally)
{
	free(tally->slots);
	*tally = (struct holder_tally){ 0 };
}
