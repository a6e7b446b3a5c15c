/* Call stacks as one tree, in which stacks share their outer frames. Not thread-safe. */
#pragma once

#include "base/map.h"

/* A stack is the number of its innermost node. Callers have lower numbers than their callees. */
typedef uint32_t stack_id;

enum {
	EMPTY_STACK = 0
};

struct stack_node {
	uint32_t frame; /* or any number that stands for one */
	stack_id callers;
};

/* All zeros is empty. */
struct stack_table {
	VEC(struct stack_node) nodes; /* by stack; the empty stack's is there once any other is */
	struct map branches;	      /* the nodes that do not directly follow their callers' */
};

stack_id stack_table_branch(struct stack_table *table, stack_id callers, uint32_t frame);

/* The stack in which `callers` called `frame`. */
static inline stack_id stack_table_push(struct stack_table *table, stack_id callers, uint32_t frame)
{
	if (callers + 1 < table->nodes.count) {
		map_prefetch(&table->branches, pair_key(callers, frame));
		struct stack_node next = table->nodes.items[callers + 1];
		if (next.callers == callers && next.frame == frame)
			return callers + 1;
	}
	return stack_table_branch(table, callers, frame);
}

/* One more than the highest stack. */
static inline size_t stack_table_size(const struct stack_table *table)
{
	return MAX(table->nodes.count, 1);
}

/* Not for the empty stack. */
static inline struct stack_node stack_table_at(const struct stack_table *table, stack_id stack)
{
	return table->nodes.items[stack];
}

/* Frees what only adding needs. Nothing may be added afterwards. */
void stack_table_seal(struct stack_table *table);
void stack_table_free(struct stack_table *table);

/* Copies stacks from one table to another, each node once. */
struct stack_copier {
	struct stack_table *to;
	const struct stack_table *from;
	const uint32_t *frames; /* what each frame becomes; NULL if it stays */
	stack_id *copies;
	VEC(stack_id) pending;
};

struct stack_copier stack_copier_start(struct stack_table *to, const struct stack_table *from,
				       const uint32_t *frames);
stack_id stack_copy(struct stack_copier *copier, stack_id stack);
void stack_copier_free(struct stack_copier *copier);
