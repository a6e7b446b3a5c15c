#include "analysis/annotation_flow.h"

#include "base/search.h"

uint32_t annotation_find_instruction(const struct annotation *annotation, uint64_t address)
{
	const struct instruction *instructions = annotation->code.instructions.items;
	size_t low = COUNT_LEADING(i, annotation->code.instructions.count,
				   instructions[i].address <= address);
	return low && address - instructions[low - 1].address < instructions[low - 1].size
		       ? (uint32_t)low - 1
		       : NO_INDEX;
}

static bool jumps(const struct instruction *code)
{
	return code->flow == FLOW_JUMP || code->flow == FLOW_BRANCH;
}

static void find_blocks(struct annotation *annotation)
{
	AUTO_FREE bool *starts_block = xcalloc(annotation->instructions.count + 1, sizeof(bool));
	starts_block[0] = true;
	for (size_t i = 0; i < annotation->instructions.count; i++) {
		struct annotated_instruction *instruction = &annotation->instructions.items[i];
		const struct instruction *code = instruction->code;
		instruction->target =
			jumps(code) && code->has_target
				? annotation_find_instruction(annotation, code->target)
				: NO_INDEX;
		if (instruction->target != NO_INDEX)
			starts_block[instruction->target] = true;
		starts_block[i + 1] |= jumps(code) || code->flow == FLOW_END;
	}
	for (uint32_t i = 0; i < annotation->instructions.count; i++) {
		if (starts_block[i])
			VEC_PUSH(&annotation->blocks, (struct annotated_block){ i });
		VEC_LAST(&annotation->blocks)->count++;
		annotation->instructions.items[i].block = (uint32_t)annotation->blocks.count - 1;
	}
}

static bool is_filler(const struct instruction *code)
{
	return (code->flow == FLOW_NEXT && strstr(code->text, "nop")) ||
	       strncmp(code->text, "xchg", 4) == 0 || strncmp(code->text, "int3", 4) == 0 ||
	       strncmp(code->text, "udf", 3) == 0;
}

/* A call may never return, and then the code after it is unrelated. */
static enum edge_trust trust_in_next(const struct annotation *annotation,
				     const struct annotated_block *block)
{
	const struct annotated_instruction *first = &annotation->instructions.items[block->first];
	const struct annotated_instruction *last = first + block->count - 1;
	while (last > first && last->code->flow == FLOW_NEXT && is_filler(last->code))
		last--;
	return last->code->flow == FLOW_CALL ? EDGE_LIKELY : EDGE_CERTAIN;
}

static bool is_padding(const struct annotation *annotation, const struct annotated_block *block)
{
	for (uint32_t i = block->first; i < block->first + block->count; i++)
		if (!is_filler(annotation->instructions.items[i].code))
			return false;
	return true;
}

/*
 * The tables of indirect jumps are not read. They all lead to one extra node, and that leads to
 * the blocks which nothing else reaches. It heads no loop, or two switches in a row would be one.
 */
static void list_edges(const struct annotation *annotation, flow_edges *edges)
{
	uint32_t dispatch = (uint32_t)annotation->blocks.count;
	const struct annotated_block *blocks = annotation->blocks.items;
	AUTO_FREE bool *is_reached = xcalloc(dispatch + 1, sizeof(bool));
	VEC_FOR_EACH(instruction, &annotation->instructions)
		if (instruction->target != NO_INDEX)
			is_reached[annotation->instructions.items[instruction->target].block] =
				true;
	for (uint32_t block = 0; block < dispatch; block++) {
		if (block && !is_reached[block] && is_padding(annotation, &blocks[block]))
			continue;
		if (block && !is_reached[block])
			VEC_PUSH(edges, (struct flow_edge){ dispatch, block, EDGE_GUESSED });
		const struct annotated_instruction *last =
			&annotation->instructions
				 .items[blocks[block].first + blocks[block].count - 1];
		if (last->target != NO_INDEX)
			VEC_PUSH(edges,
				 (struct flow_edge){
					 block,
					 annotation->instructions.items[last->target].block });
		else if (last->code->flow == FLOW_JUMP && !last->code->has_target)
			VEC_PUSH(edges, (struct flow_edge){ block, dispatch, EDGE_GUESSED });
		if (last->code->flow != FLOW_JUMP && last->code->flow != FLOW_END &&
		    block + 1 < dispatch) {
			VEC_PUSH(edges,
				 (struct flow_edge){ block, block + 1,
						     trust_in_next(annotation, &blocks[block]) });
			is_reached[block + 1] = true;
		}
	}
}

/* Numbers a loop, after those around it, when the code first comes to it. */
static uint32_t number_loop(struct annotation *annotation, const struct loop_forest *forest,
			    uint32_t *numbers, uint32_t found)
{
	while (found != NO_INDEX && !numbers[found]) {
		uint32_t next = found;
		for (uint32_t outer;
		     (outer = forest->loops.items[next].outer) != NO_INDEX && !numbers[outer];)
			next = outer;
		const struct graph_loop *shape = &forest->loops.items[next];
		struct annotated_loop loop = { .outer = shape->outer == NO_INDEX
								? NO_INDEX
								: numbers[shape->outer] - 1,
					       .depth = 1 };
		loop.header = annotation->blocks.items[shape->header].first;
		loop.source = annotation->instructions.items[loop.header].source;
		if (loop.outer != NO_INDEX)
			loop.depth += annotation->loops.items[loop.outer].depth;
		VEC_PUSH(&annotation->loops, loop);
		numbers[next] = (uint32_t)annotation->loops.count;
	}
	return found == NO_INDEX ? NO_INDEX : numbers[found] - 1;
}

static void find_loops(struct annotation *annotation)
{
	flow_edges edges = { 0 };
	list_edges(annotation, &edges);
	AUTO(loop_forest_free) struct loop_forest forest;
	loop_forest_find(&forest, (uint32_t)annotation->blocks.count + 1, &edges);
	VEC_FREE(&edges);

	AUTO_FREE uint32_t *numbers = xcalloc(forest.loops.count, sizeof(*numbers)); /* plus one */
	for (uint32_t i = 0; i < annotation->instructions.count; i++) {
		struct annotated_instruction *instruction = &annotation->instructions.items[i];
		instruction->loop = number_loop(annotation, &forest, numbers,
						forest.loop_of[instruction->block]);
		if (instruction->loop == NO_INDEX)
			continue;
		struct annotated_loop *loop = &annotation->loops.items[instruction->loop];
		/* The jump back is the loop's own test, and so has the line of its `for` or
		 * `while`. */
		if (instruction->target <= i && instruction->source.line &&
		    (instruction->target == loop->header || !loop->source.line))
			loop->source = instruction->source;
		loop->instruction_count++;
	}
	for (size_t i = annotation->loops.count; i-- > 0;) {
		const struct annotated_loop *loop = &annotation->loops.items[i];
		if (loop->outer != NO_INDEX)
			annotation->loops.items[loop->outer].instruction_count +=
				loop->instruction_count;
	}
}

void annotation_trace_flow(struct annotation *annotation)
{
	find_blocks(annotation);
	find_loops(annotation);
}
