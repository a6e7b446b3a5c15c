#include "profile/stack_builder.h"

static frame_id find_instruction(struct stack_builder *builder, const struct location *location)
{
	uint64_t offset = location->offset - location->is_return;
	if (!frame_table_at(builder->frames, location->frame)->binary)
		return location->frame;
	uint64_t key = instruction_key(location->frame, offset);
	frame_id id = map_get(&builder->instructions, key);
	if (id == MAP_ABSENT) {
		id = frame_table_at_offset(builder->frames, location->frame, offset);
		map_put(&builder->instructions, key, id);
	}
	return id;
}

/* Pushes the location's frames onto `stack`, but for the innermost, which it returns. */
static inline frame_id push_outer_frames(struct stack_builder *builder, stack_id *stack,
					 const struct location *location)
{
	if (!location->inlines)
		return location->frame;
	frame_list *frames = &builder->expanded;
	frames->count = 0;
	resolver_expand(builder->resolver, location, frames);
	while (--frames->count)
		*stack = stack_table_push(&builder->table, *stack, frames->items[frames->count]);
	return frames->items[0];
}

static bool is_same_function(const struct frame_table *frames, frame_id a, frame_id b)
{
	return a == b ||
	       frame_key(frame_table_at(frames, a)) == frame_key(frame_table_at(frames, b));
}

void stack_builder_add(struct stack_builder *builder, const struct resolved_sample *sample,
		       bool marks_truncation, struct profile_entry *entry)
{
	stack_id stack = marks_truncation ? stack_table_push(&builder->table, EMPTY_STACK,
							     resolver_truncation(builder->resolver))
					  : EMPTY_STACK;
	/* The chain ends in the sampled function, unless skid or a filter moved it. */
	size_t callers = sample->depth;
	if (callers &&
	    is_same_function(builder->frames, sample->stack[callers - 1].frame, sample->leaf.frame))
		callers--;

	stack_id *path = VEC_RESERVE(&builder->path, callers + 1);
	size_t level = 0;
	if (builder->path.count && path[0] == stack)
		level = MIN(MIN(sample->unchanged, callers), builder->path.count - 1);
	path[0] = stack;
	for (stack = path[level]; level < callers; path[++level] = stack) {
		const struct location *location = &sample->stack[level];
		frame_id frame = builder->by_instruction
					 ? find_instruction(builder, location)
					 : push_outer_frames(builder, &stack, location);
		stack = stack_table_push(&builder->table, stack, frame);
	}
	builder->path.count = callers + 1;
	if (sample->depth || marks_truncation)
		entry->leaf = push_outer_frames(builder, &stack, &sample->leaf);
	entry->callers = stack;
}

void stack_builder_free(struct stack_builder *builder)
{
	stack_table_free(&builder->table);
	VEC_FREE(&builder->path);
	VEC_FREE(&builder->expanded);
	map_free(&builder->instructions);
}
