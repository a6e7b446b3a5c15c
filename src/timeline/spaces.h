/*
 * Every state of every address space. A state is a search tree that never changes: mapping
 * something copies one path and shares the rest, and a forked child shares all of its parent's.
 */
#pragma once

#include "binary/binary.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* address - bias is the offset into the binary */
	struct binary *binary;
};

/* One state of one address space. Each change makes a new epoch. In epoch 0 nothing is mapped. */
typedef uint32_t epoch_id;

struct space_node {
	uint32_t left, right, mapping;
};

struct spaces {
	VEC(struct space_node) nodes; /* an epoch is the index of its root */
	VEC(struct mapping) mappings;
	uint32_t first_unshared; /* nodes from here on belong to no epoch yet */
	uint64_t seed;
};

void spaces_init(struct spaces *spaces);
void spaces_free(struct spaces *spaces);

/* The epoch in which `mapping` replaces what it overlaps. One without a binary unmaps. */
epoch_id spaces_map(struct spaces *spaces, epoch_id epoch, struct mapping mapping);

/* A new epoch with the same mappings, for when what they hold has changed. */
epoch_id spaces_renew(struct spaces *spaces, epoch_id epoch);

/* The mapping that holds `address`, or NULL. Valid until the next change. */
const struct mapping *spaces_find(const struct spaces *spaces, epoch_id epoch, uint64_t address);
/* The same, and narrows `reach`. */
const struct mapping *spaces_find_with_reach(const struct spaces *spaces, epoch_id epoch,
					     uint64_t address, struct reach *reach);
