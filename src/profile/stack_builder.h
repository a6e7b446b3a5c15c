/* Puts the call chains from one resolver into a table of stacks. */
#pragma once

#include "profile/entries.h"
#include "profile/resolver.h"

/* All zeros, but for the first three, is empty. */
struct stack_builder {
	struct resolver *resolver;
	struct frame_table *frames;
	bool by_instruction;

	struct stack_table table;
	VEC(stack_id) path; /* the last chain's stack before each of its locations */
	frame_list expanded;
	struct map instructions; /* spares the lock on `frames` */
};

/* Sets the entry's `leaf` and `callers`. It must see every chain that the resolver makes. */
void stack_builder_add(struct stack_builder *builder, const struct resolved_sample *sample,
		       bool marks_truncation, struct profile_entry *entry);
void stack_builder_free(struct stack_builder *builder);
