#include "profile/stacks.h"

/* Most nodes are added right after their callers', where they are found without the map. */
stack_id stack_table_branch(struct stack_table *table, stack_id callers, uint32_t frame)
{
	if (UNLIKELY(!table->nodes.count))
		VEC_PUSH(&table->nodes, (struct stack_node){ UINT32_MAX, UINT32_MAX });
	if (UNLIKELY(table->nodes.count >= INT32_MAX))
		out_of_memory();
	stack_id added = (stack_id)table->nodes.count;
	stack_id stack = callers + 1 == added ? added
					      : map_get_or_put(&table->branches,
							       pair_key(callers, frame), added);
	if (stack == added)
		VEC_PUSH(&table->nodes, (struct stack_node){ frame, callers });
	return stack;
}

void stack_table_seal(struct stack_table *table)
{
	map_free(&table->branches);
}

void stack_table_free(struct stack_table *table)
{
	VEC_FREE(&table->nodes);
	map_free(&table->branches);
}

struct stack_copier stack_copier_start(struct stack_table *to, const struct stack_table *from,
				       const uint32_t *frames)
{
	return (struct stack_copier){ to, from, frames,
				      xcalloc_touched(stack_table_size(from), sizeof(stack_id)) };
}

stack_id stack_copy(struct stack_copier *copier, stack_id stack)
{
	for (; stack && !copier->copies[stack]; stack = stack_table_at(copier->from, stack).callers)
		VEC_PUSH(&copier->pending, stack);
	stack_id copy = copier->copies[stack];
	while (copier->pending.count) {
		stack = copier->pending.items[--copier->pending.count];
		uint32_t frame = stack_table_at(copier->from, stack).frame;
		copy = stack_table_push(copier->to, copy,
					copier->frames ? copier->frames[frame] : frame);
		copier->copies[stack] = copy;
	}
	return copy;
}

void stack_copier_free(struct stack_copier *copier)
{
	free(copier->copies);
	VEC_FREE(&copier->pending);
}
