#include "profile/inlines.h"

static uint32_t add_link(struct inline_chains *chains, frame_id frame, uint32_t outer)
{
	uint32_t next = (uint32_t)chains->links.count + 1;
	uint32_t number = map_get_or_put(&chains->link_numbers, pair_key(frame, outer), next);
	if (number == next)
		VEC_PUSH(&chains->links, (struct inline_link){ frame, outer });
	return number;
}

uint32_t inline_chains_find(struct inline_chains *chains, struct binary *binary, frame_id real,
			    uint64_t offset)
{
	chains->calls.count = 0;
	for (const struct inline_call *call = binary_find_inline(binary, offset); call;
	     call = inline_call_outer(call))
		VEC_PUSH(&chains->calls, call);
	if (!chains->calls.count)
		return 0;

	uint32_t link = 0;
	frame_id frame = real;
	while (chains->calls.count) {
		const struct inline_call *call = chains->calls.items[--chains->calls.count];
		if (chains->keeps_lines)
			frame = frame_table_at_call(chains->frames, frame, call);
		link = add_link(chains, frame, link);
		frame = frame_table_add_inlined(chains->frames, real, call);
	}
	if (chains->keeps_lines)
		frame = frame_table_at_line(chains->frames, frame, offset);
	return add_link(chains, frame, link);
}

void inline_chains_free(struct inline_chains *chains)
{
	VEC_FREE(&chains->links);
	map_free(&chains->link_numbers);
	VEC_FREE(&chains->calls);
}
