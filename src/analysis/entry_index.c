#include "analysis/entry_index.h"

void entry_index_build(struct entry_index *out, const struct profile *profile)
{
	size_t count = frame_table_count(profile->replay->frames);
	size_t *starts = xcalloc(count + 2, sizeof(*starts));
	VEC_FOR_EACH(event, &profile->events)
		VEC_FOR_EACH(entry, &event->entries)
			starts[entry->self + 2]++;
	for (size_t i = 2; i < count + 2; i++)
		starts[i] += starts[i - 1];
	struct entry_ref *refs = xcalloc(starts[count + 1], sizeof(*refs));
	for (uint32_t event = 0; event < profile->events.count; event++) {
		const entry_list *entries = &profile->events.items[event].entries;
		for (uint32_t i = 0; i < entries->count; i++)
			refs[starts[entries->items[i].self + 1]++] = (struct entry_ref){ event, i };
	}
	*out = (struct entry_index){ profile, count, starts, refs };
}

void entry_index_free(struct entry_index *index)
{
	free(index->starts);
	free(index->refs);
	*index = (struct entry_index){ 0 };
}
