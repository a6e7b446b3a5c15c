#include "profile/locator.h"

enum {
	PLACE_BITS = 7
};

frame_id locator_number(struct locator *locator, const struct frame *frame)
{
	uint64_t key = frame_key(frame);
	frame_id id = map_get(&locator->frame_by_key, key);
	if (id == MAP_ABSENT) {
		id = frame_table_add(locator->replay->frames, frame);
		map_put(&locator->frame_by_key, key, id);
	}
	return id;
}

static epoch_id epoch_of(space_id space)
{
	return space / 2 - 1;
}

/* Generated code changes its names from one epoch to the next. */
static uint32_t number_content(struct locator *locator, const struct region_slot *region)
{
	uint32_t variant = binary_kind(region->binary) == BINARY_JIT
				   ? region->space
				   : (region->space & 1) + !region->is_mapped;
	return map_get_or_put(&locator->contents, pair_key(binary_index(region->binary), variant),
			      (uint32_t)locator->contents.count + 1);
}

void locator_fill_region(struct locator *locator, struct region_slot *region, space_id space,
			 uint64_t address)
{
	const struct timeline *timeline = locator->replay->timeline;
	bool in_kernel = space & 1;
	struct reach reach = { address, ~address };
	const struct mapping *mapping =
		spaces_find_with_reach(timeline_spaces(timeline), epoch_of(space), address, &reach);
	*region = (struct region_slot){ address - reach.below, reach.below + reach.above,
					.space = space, .is_mapped = mapping };
	region->bias = mapping ? mapping->bias : 0;
	region->binary = mapping ? mapping->binary : in_kernel ? timeline_kernel(timeline) : NULL;
	if (!region->binary) {
		region->unknown =
			locator_number(locator, &(struct frame){ .in_kernel = in_kernel });
		return;
	}
	region->content = number_content(locator, region);
	/* Lines and inlined calls are too short to share a slot. */
	bool is_split = (locator->keeps_inlines || locator->inlines.keeps_lines) &&
			binary_has_dwarf(region->binary);
	region->place_bits = is_split ? 0 : PLACE_BITS;
}

void locator_fill_place(struct locator *locator, struct place_slot *place,
			const struct region_slot *region, uint64_t offset)
{
	const struct replay *replay = locator->replay;
	uint64_t mask = (1U << region->place_bits) - 1;
	struct reach reach = { offset & mask, ~offset & mask };
	struct frame frame = { .in_kernel = region->space & 1 };
	frame.has_function = binary_find_function_at(
		region->binary, offset,
		timeline_naming_moment(replay->timeline, epoch_of(region->space)), &frame.function,
		&reach);
	frame.binary = region->is_mapped || frame.has_function ? region->binary : NULL;

	frame_id id = locator_number(locator, &frame);
	uint32_t inlines = 0;
	if (frame.binary && !region->place_bits) {
		if (locator->keeps_inlines)
			inlines = inline_chains_find(&locator->inlines, frame.binary, id, offset);
		if (locator->inlines.keeps_lines)
			id = frame_table_at_line(replay->frames, id, offset);
	}
	*place = (struct place_slot){ offset - reach.below, (uint32_t)(reach.below + reach.above),
				      region->content, id, inlines };
}

void locator_free(struct locator *locator)
{
	inline_chains_free(&locator->inlines);
	map_free(&locator->frame_by_key);
	map_free(&locator->contents);
}
