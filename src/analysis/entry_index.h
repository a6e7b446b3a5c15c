/* A profile's entries by their sampled function, so that work on one need not pass the others. */
#pragma once

#include "profile/profile.h"

struct entry_ref {
	uint32_t event, entry; /* indexes into the profile's events, and that one's entries */
};

/* All zeros is empty. */
struct entry_index {
	const struct profile *profile;
	size_t frame_count; /* when it was built; no later frame has entries */
	size_t *starts;	    /* in `refs`, by frame, and after them the end */
	struct entry_ref *refs;
};

void entry_index_build(struct entry_index *out, const struct profile *profile);
void entry_index_free(struct entry_index *index);

/* Where the frame's entries start, which is where those of the frame before it end. */
static inline const struct entry_ref *entry_index_start(const struct entry_index *index,
							frame_id frame)
{
	return index->refs + index->starts[MIN(frame, index->frame_count)];
}

static inline bool entry_index_has(const struct entry_index *index, frame_id frame)
{
	return entry_index_start(index, frame) < entry_index_start(index, frame + 1);
}

#define FOR_EACH_ENTRY_OF(ref, index, frame)                                \
	for (const struct entry_ref *ref = entry_index_start(index, frame); \
	     ref < entry_index_start(index, (frame) + 1); ref++)

static inline const struct profile_entry *entry_index_at(const struct entry_index *index,
							 const struct entry_ref *ref)
{
	return &index->profile->events.items[ref->event].entries.items[ref->entry];
}
