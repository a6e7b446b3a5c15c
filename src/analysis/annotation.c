#include "analysis/annotation.h"

#include <inttypes.h>

#include "analysis/annotation_flow.h"
#include "binary/source_text.h"

struct cost *costs_new(struct arena *storage, const struct profile *profile)
{
	size_t size = profile->events.count * sizeof(struct cost);
	return memset(arena_alloc(storage, size), 0, size);
}

bool costs_have_samples(const struct annotation *annotation, const struct cost *costs)
{
	for (size_t event = 0; event < annotation->profile->events.count; event++)
		if (costs[event].samples)
			return true;
	return false;
}

double costs_heat(const struct annotation *annotation, const struct cost *costs)
{
	double heat = 0;
	for (size_t event = 0; event < annotation->profile->events.count; event++)
		heat = MAX(heat, (double)costs[event].period /
					 (double)MAX(annotation->costs[event].period, 1));
	return heat;
}

static struct cost *new_costs(struct annotation *annotation)
{
	return costs_new(&annotation->storage, annotation->profile);
}

static void add_costs(const struct annotation *annotation, struct cost *sums,
		      const struct cost *more)
{
	for (size_t event = 0; event < annotation->profile->events.count; event++)
		cost_add(&sums[event], more[event]);
}

static void list_instructions(struct annotation *annotation)
{
	const struct frame *frame = annotation->frame;
	VEC_FOR_EACH(code, &annotation->code.instructions) {
		uint64_t offset = code->address - annotation->code.instructions.items[0].address +
				  frame->function.start;
		struct annotated_instruction instruction = { code, .line = NO_INDEX,
							     .costs = new_costs(annotation) };
		if (binary_find_line(frame->binary, offset, &instruction.source))
			instruction.inlined = binary_find_inline(frame->binary, offset);
		else
			instruction.source = (struct source_line){ 0 };
		VEC_PUSH(&annotation->instructions, instruction);
	}
}

static struct error *place_samples(struct annotation *annotation, const struct entry_index *entries,
				   frame_id function)
{
	uint64_t first_address = annotation->code.instructions.count
					 ? annotation->code.instructions.items[0].address
					 : 0;
	FOR_EACH_ENTRY_OF(ref, entries, function) {
		const struct profile_entry *entry = entry_index_at(entries, ref);
		uint64_t address =
			entry->offset - annotation->frame->function.start + first_address;
		uint32_t index = annotation_find_instruction(annotation, address);
		if (index == NO_INDEX)
			return error_new("it has samples at 0x%" PRIx64
					 ", where its binary holds no code",
					 address);
		cost_add(&annotation->instructions.items[index].costs[ref->event],
			 (struct cost){ entry->samples, entry->period });
	}
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct source_line *a = &((const struct annotated_line *)left)->source;
	const struct source_line *b = &((const struct annotated_line *)right)->source;
	return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->line, b->line);
}

static void list_lines(struct annotation *annotation)
{
	VEC_FOR_EACH(instruction, &annotation->instructions)
		if (instruction->source.file)
			VEC_PUSH(&annotation->lines,
				 (struct annotated_line){ instruction->source });
	VEC_SORT(&annotation->lines, compare_lines);
	size_t kept = 0;
	VEC_FOR_EACH(line, &annotation->lines) {
		if (kept && compare_lines(line, &annotation->lines.items[kept - 1]) == 0)
			continue;
		line->costs = new_costs(annotation);
		annotation->lines.items[kept++] = *line;
	}
	annotation->lines.count = kept;
	VEC_FOR_EACH(instruction, &annotation->instructions) {
		if (!instruction->source.file || !kept)
			continue;
		struct annotated_line key = { instruction->source };
		const struct annotated_line *line =
			bsearch(&key, annotation->lines.items, kept, sizeof(key), compare_lines);
		instruction->line = (uint32_t)(line - annotation->lines.items);
	}
}

static void add_source_text(struct annotation *annotation)
{
	AUTO(source_text_free) struct source_text text = { 0 };
	VEC_FOR_EACH(line, &annotation->lines) {
		if (line == annotation->lines.items || line->source.file != line[-1].source.file) {
			source_text_free(&text);
			source_text_read(&text, annotation->frame->binary, line->source.file);
		}
		const char *found = source_text_line(&text, line->source.line);
		line->text = found ? arena_strdup(&annotation->storage, found) : NULL;
	}
}

static void add_subtotals(struct annotation *annotation)
{
	annotation->costs = new_costs(annotation);
	VEC_FOR_EACH(block, &annotation->blocks)
		block->costs = new_costs(annotation);
	VEC_FOR_EACH(loop, &annotation->loops)
		loop->costs = new_costs(annotation);
	VEC_FOR_EACH(instruction, &annotation->instructions) {
		add_costs(annotation, annotation->costs, instruction->costs);
		add_costs(annotation, annotation->blocks.items[instruction->block].costs,
			  instruction->costs);
		if (instruction->loop != NO_INDEX)
			add_costs(annotation, annotation->loops.items[instruction->loop].costs,
				  instruction->costs);
		if (instruction->line != NO_INDEX)
			add_costs(annotation, annotation->lines.items[instruction->line].costs,
				  instruction->costs);
	}
	for (size_t i = annotation->loops.count; i-- > 0;) {
		const struct annotated_loop *loop = &annotation->loops.items[i];
		if (loop->outer != NO_INDEX)
			add_costs(annotation, annotation->loops.items[loop->outer].costs,
				  loop->costs);
	}
}

struct error *annotation_build(struct annotation *out, const struct entry_index *entries,
			       frame_id function, const struct annotation_options *options)
{
	const struct profile *profile = entries->profile;
	const struct frame *frame = frame_table_at(profile->replay->frames, function);
	*out = (struct annotation){ profile, frame };
	if (!frame->has_function)
		return error_new("its samples lie in no known function");
	TRY(binary_disassemble(frame->binary, &frame->function, options->syntax, &out->code));
	list_instructions(out);
	TRY(place_samples(out, entries, function));
	annotation_trace_flow(out);
	list_lines(out);
	if (options->with_source_text)
		add_source_text(out);
	add_subtotals(out);
	return NULL;
}

void annotation_free(struct annotation *annotation)
{
	VEC_FREE(&annotation->instructions);
	VEC_FREE(&annotation->blocks);
	VEC_FREE(&annotation->loops);
	VEC_FREE(&annotation->lines);
	code_free(&annotation->code);
	arena_free(&annotation->storage);
}
