/*
 * The trees are treaps, ordered by start. An address belongs to the last mapping that starts at or
 * before it, so a mapping whose tail is replaced needs no trimming.
 */
#include "timeline/spaces.h"

#include <time.h>

#include "base/map.h"

struct halves {
	uint32_t below, rest;
};

void spaces_init(struct spaces *spaces)
{
	/* The shape changes no result. The seed keeps a recording from choosing a deep one. */
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	*spaces = (struct spaces){ .seed = hash_u64(now.tv_nsec) };
	VEC_PUSH(&spaces->nodes, (struct space_node){ 0 });
}

void spaces_free(struct spaces *spaces)
{
	VEC_FREE(&spaces->nodes);
	VEC_FREE(&spaces->mappings);
}

static uint32_t add_node(struct spaces *spaces, struct space_node node)
{
	if (spaces->nodes.count == UINT32_MAX)
		out_of_memory();
	VEC_PUSH(&spaces->nodes, node);
	return (uint32_t)spaces->nodes.count - 1;
}

static uint32_t with_children(struct spaces *spaces, uint32_t index, uint32_t left, uint32_t right)
{
	struct space_node *old = &spaces->nodes.items[index];
	struct space_node changed = { left, right, old->mapping };
	if (index < spaces->first_unshared && (left != old->left || right != old->right))
		return add_node(spaces, changed);
	*old = changed;
	return index;
}

static struct halves split(struct spaces *spaces, uint32_t root, uint64_t start)
{
	if (!root)
		return (struct halves){ 0 };
	struct space_node node = spaces->nodes.items[root];
	if (spaces->mappings.items[node.mapping].start < start) {
		struct halves right = split(spaces, node.right, start);
		return (struct halves){ with_children(spaces, root, node.left, right.below),
					right.rest };
	}
	struct halves left = split(spaces, node.left, start);
	return (struct halves){ left.below, with_children(spaces, root, left.rest, node.right) };
}

static uint64_t priority(const struct spaces *spaces, struct space_node node)
{
	return hash_u64(hash_u64(node.mapping + spaces->seed));
}

static uint32_t join(struct spaces *spaces, uint32_t low, uint32_t high)
{
	if (!low || !high)
		return low ? low : high;
	struct space_node a = spaces->nodes.items[low];
	struct space_node b = spaces->nodes.items[high];
	if (priority(spaces, a) > priority(spaces, b))
		return with_children(spaces, low, a.left, join(spaces, a.right, high));
	return with_children(spaces, high, join(spaces, low, b.left), b.right);
}

static uint32_t append(struct spaces *spaces, uint32_t root, struct mapping mapping)
{
	VEC_PUSH(&spaces->mappings, mapping);
	return join(spaces, root,
		    add_node(spaces, (struct space_node){
					     .mapping = (uint32_t)spaces->mappings.count - 1 }));
}

epoch_id spaces_map(struct spaces *spaces, epoch_id epoch, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return epoch;
	/* JIT compilers announce the same memory often. Keep the epoch, and its caches. */
	const struct mapping *old = spaces_find(spaces, epoch, mapping.start);
	if (old && old->binary == mapping.binary && old->bias == mapping.bias &&
	    old == spaces_find(spaces, epoch, mapping.end - 1))
		return epoch;

	const struct mapping *at_end = spaces_find(spaces, epoch, mapping.end);
	struct mapping tail =
		at_end && at_end->start < mapping.end ? *at_end : (struct mapping){ 0 };
	tail.start = mapping.end;

	spaces->first_unshared = (uint32_t)spaces->nodes.count;
	struct halves at_start = split(spaces, epoch, mapping.start);
	uint32_t above = split(spaces, at_start.rest, mapping.end).rest;
	uint32_t root = append(spaces, at_start.below, mapping);
	if (tail.binary)
		root = append(spaces, root, tail);
	return join(spaces, root, above);
}

epoch_id spaces_renew(struct spaces *spaces, epoch_id epoch)
{
	return epoch ? add_node(spaces, spaces->nodes.items[epoch]) : 0;
}

const struct mapping *spaces_find_with_reach(const struct spaces *spaces, epoch_id epoch,
					     uint64_t address, struct reach *reach)
{
	const struct mapping *best = NULL;
	const struct mapping *next = NULL;
	for (uint32_t index = epoch; index;) {
		const struct space_node *node = &spaces->nodes.items[index];
		const struct mapping *mapping = &spaces->mappings.items[node->mapping];
		bool starts_before = mapping->start <= address;
		best = starts_before ? mapping : best;
		next = starts_before ? next : mapping;
		index = starts_before ? node->right : node->left;
	}
	if (next)
		reach_stop_at(reach, address, next->start);
	if (!best)
		return NULL;
	reach_stop_at(reach, address, best->start);
	reach_stop_at(reach, address, best->end);
	return best->binary && address < best->end ? best : NULL;
}

const struct mapping *spaces_find(const struct spaces *spaces, epoch_id epoch, uint64_t address)
{
	return spaces_find_with_reach(spaces, epoch, address, &REACH_ANY);
}
