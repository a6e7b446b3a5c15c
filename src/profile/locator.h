/* Turns an address into a frame, through caches. Private to a resolver. */
#pragma once

#include "profile/inlines.h"
#include "profile/replay.h"

struct location {
	uint64_t address; /* at run time; for a caller, the return address */
	uint64_t offset;  /* the same place in the binary, or `address` if nothing was mapped */
	frame_id frame;
	uint32_t inlines : 31;	/* for resolver_expand() */
	uint32_t is_return : 1; /* the frame is that of the byte before */
};

/* An epoch and whether it is the kernel's, as one number that is never 0. */
typedef uint32_t space_id;

static inline space_id space_of(epoch_id epoch, bool in_kernel)
{
	return 2 * (epoch + 1) + in_kernel;
}

enum {
	REGION_SLOTS = 1 << 10,
	REGION_BITS = 16,
	PLACE_SLOTS = 1 << 14,
};

/* Addresses of one space that hold one binary, or nothing. */
struct region_slot {
	uint64_t start, last; /* `last` counts from `start` */
	uint64_t bias;
	struct binary *binary;
	space_id space;	    /* 0 in an empty slot */
	uint32_t content;   /* equal wherever equal offsets give equal frames; never 0 */
	frame_id unknown;   /* only without a binary */
	uint8_t place_bits; /* offsets that differ only in this many share a slot */
	bool is_mapped;
};

/* Offsets of one content that give the same frames. Processes share it, unlike an address. */
struct place_slot {
	uint64_t start;
	uint32_t last;	  /* counts from `start` */
	uint32_t content; /* 0 in an empty slot */
	frame_id frame;
	uint32_t inlines;
};

/* All zeros, but for `replay` and the `frames` of `inlines`, is empty. */
struct locator {
	const struct replay *replay;
	bool keeps_inlines;
	struct inline_chains inlines; /* also says whether frames keep their lines */
	struct map frame_by_key;      /* spares the shared table's lock */
	struct map contents;
	struct region_slot regions[REGION_SLOTS];
	struct place_slot places[PLACE_SLOTS];
};

frame_id locator_number(struct locator *locator, const struct frame *frame);
void locator_fill_region(struct locator *locator, struct region_slot *region, space_id space,
			 uint64_t address);
void locator_fill_place(struct locator *locator, struct place_slot *place,
			const struct region_slot *region, uint64_t offset);
void locator_free(struct locator *locator);

/* A return address may lie in the next function, so `back` is 1 for it: look at the call. */
static inline struct location locate(struct locator *locator, space_id space, uint64_t address,
				     unsigned back)
{
	uint64_t at = address - back;
	struct region_slot *region =
		&locator->regions[hash_u64((at >> REGION_BITS) + pair_key(space, 0)) %
				  REGION_SLOTS];
	if (UNLIKELY(region->space != space || at - region->start > region->last))
		locator_fill_region(locator, region, space, at);
	if (UNLIKELY(!region->binary))
		return (struct location){ address, address, region->unknown };

	uint64_t offset = at - region->bias;
	struct place_slot *place = &locator->places[hash_u64((offset >> region->place_bits) +
							     pair_key(region->content, 0)) %
						    PLACE_SLOTS];
	if (UNLIKELY(place->content != region->content || offset - place->start > place->last))
		locator_fill_place(locator, place, region, offset);
	return (struct location){ address, offset + back, place->frame, place->inlines, back };
}
