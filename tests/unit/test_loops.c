#include "analysis/loops.h"
#include "unit.h"

enum {
	NODES = 12
};

/* The nodes that can be reached from `start` without entering `barred`, as bits. */
static unsigned reach(const flow_edges *edges, uint32_t start, uint32_t barred)
{
	unsigned seen = start == barred ? 0 : 1U << start;
	for (int round = 0; round < NODES; round++)
		VEC_FOR_EACH(edge, edges)
			if ((seen >> edge->from & 1) && edge->to != barred)
				seen |= 1U << edge->to;
	return seen;
}

/* By the definition: what reaches a jump back to the header without passing through it. */
static unsigned naive_loop(const flow_edges *edges, uint32_t header)
{
	unsigned reachable = reach(edges, 0, NO_INDEX);
	unsigned dominated = reachable & ~reach(edges, 0, header);
	unsigned members = 0;
	VEC_FOR_EACH(edge, edges) {
		if (edge->to != header || !(dominated >> edge->from & 1))
			continue;
		members |= 1U << header;
		for (uint32_t node = 0; node < NODES; node++)
			members |=
				(reach(edges, node, header) >> edge->from & 1) << node & reachable;
	}
	return members;
}

static unsigned found_loop(const struct loop_forest *forest, uint32_t header)
{
	unsigned members = 0;
	for (uint32_t node = 0; node < NODES; node++)
		for (uint32_t loop = forest->loop_of[node]; loop != NO_INDEX;
		     loop = forest->loops.items[loop].outer)
			members |= (unsigned)(forest->loops.items[loop].header == header) << node;
	return members;
}

static flow_edges random_graph(uint64_t *seed, enum edge_trust trust)
{
	flow_edges edges = { 0 };
	for (uint32_t node = 0; node < NODES; node++) {
		if (node + 1 < NODES && random_below(seed, 8))
			VEC_PUSH(&edges, (struct flow_edge){ node, node + 1, trust });
		if (random_below(seed, 2))
			VEC_PUSH(&edges,
				 (struct flow_edge){ node, (uint32_t)random_below(seed, NODES),
						     trust });
	}
	return edges;
}

TEST(every_certain_cycle_is_in_a_loop_and_nothing_else)
{
	uint64_t seed = 12;
	for (int round = 0; round < 1000; round++) {
		flow_edges edges = random_graph(&seed, EDGE_CERTAIN);
		unsigned cyclic = 0;
		VEC_FOR_EACH(edge, &edges)
			cyclic |= reach(&edges, edge->to, NO_INDEX) & 1U << edge->from;
		cyclic &= reach(&edges, 0, NO_INDEX);
		struct loop_forest forest;
		loop_forest_find(&forest, NODES, &edges);
		unsigned found = 0;
		for (uint32_t header = 0; header < NODES; header++) {
			unsigned members = found_loop(&forest, header);
			assert_int_equal(naive_loop(&edges, header) & ~members, 0);
			assert_int_equal(members & ~reach(&edges, header, NO_INDEX), 0);
			found |= members;
		}
		assert_int_equal(found, cyclic);
		loop_forest_free(&forest);
		VEC_FREE(&edges);
	}
}

TEST(loops_are_those_of_the_definition)
{
	uint64_t seed = 11;
	size_t loops = 0;
	for (int round = 0; round < 1000; round++) {
		flow_edges edges = random_graph(&seed, EDGE_LIKELY);
		struct loop_forest forest;
		loop_forest_find(&forest, NODES, &edges);
		for (uint32_t header = 0; header < NODES; header++)
			assert_int_equal(found_loop(&forest, header), naive_loop(&edges, header));
		loops += forest.loops.count;
		loop_forest_free(&forest);
		VEC_FREE(&edges);
	}
	assert_true(loops > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_certain_cycle_is_in_a_loop_and_nothing_else),
		cmocka_unit_test(loops_are_those_of_the_definition),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
