/*
 * Like is compared with like by one rule for both builds: a sample counts if it fell in the
 * function, real or inlined, or in callees below it that either build has inlined there.
 */
#include "analysis/annotation_flow.h"
#include "analysis/diff_names.h"
#include "analysis/side_by_side_steps.h"
#include "base/map.h"

struct finder {
	struct side_by_side *result;
	enum code_syntax syntax;
	struct map inlined;	     /* numbers of the names that are inlined into the function */
	struct map part_of[SIDES];   /* by frame */
	struct map number_of[SIDES]; /* of a frame's name */
	uint32_t name;
};

static uint32_t name_number(struct side_by_side *result, const char *symbol)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	buffer_add_text(&name, symbol ? symbol : "");
	name_drop_clone_marks(&name);
	return intern(&result->names, name.data, name.size);
}

static const struct frame *frame_at(const struct side_code *side, frame_id id)
{
	return frame_table_at(side->profile->replay->frames, id);
}

static bool is_inlined_name(struct finder *finder, int which, frame_id id)
{
	uint32_t number = map_get(&finder->number_of[which], id);
	if (number == MAP_ABSENT) {
		const struct frame *frame = frame_at(&finder->result->sides[which], id);
		number = name_number(finder->result, frame_symbol(frame));
		map_put(&finder->number_of[which], id, number);
	}
	return map_get(&finder->inlined, number) != MAP_ABSENT;
}

static bool lies_in_copy(struct side_by_side *result, struct binary *binary,
			 const struct inline_call *call, uint32_t name)
{
	for (; call; call = inline_call_outer(call))
		if (name_number(result, inline_call_name(binary, call)) == name)
			return true;
	return false;
}

static void note_inlined_names(struct finder *finder, const struct side_part *part,
			       const struct inline_call *call)
{
	for (; call; call = inline_call_outer(call)) {
		const char *symbol = inline_call_name(part->annotation.frame->binary, call);
		uint32_t number = name_number(finder->result, symbol);
		if (number == finder->name)
			return;
		if (symbol && *symbol)
			map_put(&finder->inlined, number, 0);
	}
}

static struct error *add_part(struct finder *finder, int which, frame_id id, enum part_kind kind)
{
	struct side_code *side = &finder->result->sides[which];
	const struct frame *frame = frame_at(side, id);
	map_put(&finder->part_of[which], id, (uint32_t)side->parts.count);
	VEC_PUSH(&side->parts,
		 (struct side_part){ .kind = kind, .frame = id, .symbol = frame_symbol(frame) });
	struct side_part *part = VEC_LAST(&side->parts);
	struct annotation_options options = { .syntax = finder->syntax, .with_source_text = true };
	TRY(annotation_build(&part->annotation, side->profile, id, &options));

	size_t count = part->annotation.instructions.count;
	part->is_counted = xcalloc(count, sizeof(*part->is_counted));
	part->costs = xcalloc(count, sizeof(*part->costs));
	for (size_t i = 0; i < count; i++) {
		const struct annotated_instruction *at = &part->annotation.instructions.items[i];
		if (kind == PART_COPY &&
		    !lies_in_copy(finder->result, frame->binary, at->inlined, finder->name))
			continue;
		part->is_counted[i] = true;
		part->instruction_count++;
		side->has_lines |= kind != PART_CALLEE && at->source.file;
		note_inlined_names(finder, part, at->inlined);
	}
	return NULL;
}

/* Reading debug information is slow, so a function that has a home is looked for only there. */
static bool may_hold_copies(const struct side_code *side, const struct frame *frame)
{
	if (!frame->has_function)
		return false;
	if (side->parts.count && side->parts.items[0].kind == PART_OWN)
		return frame->binary == side->parts.items[0].annotation.frame->binary;
	return binary_kind(frame->binary) == BINARY_FILE;
}

static struct error *add_function(struct finder *finder, int which, const frame_list *frames)
{
	struct side_code *side = &finder->result->sides[which];
	VEC_FOR_EACH(frame, frames)
		TRY(add_part(finder, which, *frame, PART_OWN));
	VEC_FOR_EACH(entry, &side->event->entries) {
		const struct frame *frame = frame_at(side, entry->frames[0]);
		if (map_get(&finder->part_of[which], entry->frames[0]) == MAP_ABSENT &&
		    may_hold_copies(side, frame) &&
		    lies_in_copy(finder->result, frame->binary,
				 binary_find_inline(frame->binary, entry->offset), finder->name))
			TRY(add_part(finder, which, entry->frames[0], PART_COPY));
	}
	return NULL;
}

static bool goes_to(const struct side_part *part, size_t instruction, const struct frame *callee)
{
	const struct instruction *code = part->annotation.instructions.items[instruction].code;
	return code->has_target && code->target == callee->function.address &&
	       callee->binary == part->annotation.frame->binary && callee != part->annotation.frame;
}

bool side_part_enters(const struct side_part *part, size_t instruction,
		      const struct side_part *callee)
{
	return goes_to(part, instruction, callee->annotation.frame);
}

enum way_in {
	BY_CALL = 1,
	BY_JUMP = 2,	  /* a tail call, which leaves no trace of its caller */
	FROM_OUTSIDE = 4, /* from code around an inlined copy */
};

static unsigned ways_in(const struct side_part *part, const struct frame *callee)
{
	unsigned ways = 0;
	for (size_t i = 0; i < part->annotation.instructions.count; i++) {
		if (!goes_to(part, i, callee))
			continue;
		bool is_call = part->annotation.instructions.items[i].code->flow == FLOW_CALL;
		ways |= !part->is_counted[i] ? FROM_OUTSIDE : is_call ? BY_CALL : BY_JUMP;
	}
	return ways;
}

enum origin {
	ORIGIN_OTHER,
	ORIGIN_FUNCTION,
	ORIGIN_UNKNOWN,
};

struct tracer {
	struct finder *finder;
	int which;
	struct map ways;  /* by part and callee */
	struct map calls; /* by caller and callee */
};

static unsigned known_ways_in(struct tracer *tracer, uint32_t part, frame_id callee)
{
	const struct side_code *side = &tracer->finder->result->sides[tracer->which];
	uint32_t ways = map_get(&tracer->ways, pair_key(part, callee));
	if (ways == MAP_ABSENT) {
		ways = ways_in(&side->parts.items[part], frame_at(side, callee));
		map_put(&tracer->ways, pair_key(part, callee), ways);
	}
	return ways;
}

/* A walk of frame pointers skips the caller of a function that has none, so check the stack. */
static bool is_seen_to_call(struct tracer *tracer, frame_id caller, frame_id callee)
{
	uint32_t calls = map_get(&tracer->calls, pair_key(caller, callee));
	if (calls != MAP_ABSENT)
		return calls;
	const struct side_code *side = &tracer->finder->result->sides[tracer->which];
	const struct frame *from = frame_at(side, caller);
	const struct frame *to = frame_at(side, callee);
	AUTO(code_free) struct code code = { 0 };
	if (from->has_function && from->binary == to->binary)
		error_free(binary_disassemble(from->binary, &from->function, SYNTAX_ATT, &code));
	calls = false;
	VEC_FOR_EACH(instruction, &code.instructions)
		calls |= instruction->has_target && instruction->target == to->function.address;
	map_put(&tracer->calls, pair_key(caller, callee), calls);
	return calls;
}

/* Who called the inlinable callee that the sample fell in. */
static enum origin trace(struct tracer *tracer, const struct profile_entry *entry)
{
	struct finder *finder = tracer->finder;
	const struct side_code *side = &finder->result->sides[tracer->which];
	uint32_t up = 1;
	for (; up < entry->depth; up++) {
		uint32_t part = map_get(&finder->part_of[tracer->which], entry->frames[up]);
		if (part != MAP_ABSENT && side->parts.items[part].kind == PART_OWN)
			return ORIGIN_FUNCTION;
		if (part != MAP_ABSENT && side->parts.items[part].kind == PART_COPY) {
			unsigned ways = known_ways_in(tracer, part, entry->frames[up - 1]);
			if (ways & BY_CALL)
				return ways & FROM_OUTSIDE ? ORIGIN_UNKNOWN : ORIGIN_FUNCTION;
			break;
		}
		if (!is_inlined_name(finder, tracer->which, entry->frames[up]))
			break;
	}
	bool has_caller = up < entry->depth &&
			  is_seen_to_call(tracer, entry->frames[up], entry->frames[up - 1]);
	unsigned hidden = has_caller ? BY_JUMP : BY_JUMP | BY_CALL;
	for (uint32_t part = 0; part < side->parts.count; part++)
		if (known_ways_in(tracer, part, entry->frames[up - 1]) & hidden)
			return ORIGIN_UNKNOWN;
	return ORIGIN_OTHER;
}

static struct error *add_callees(struct tracer *tracer)
{
	struct finder *finder = tracer->finder;
	VEC_FOR_EACH(entry, &finder->result->sides[tracer->which].event->entries) {
		frame_id leaf = entry->frames[0];
		if (map_get(&finder->part_of[tracer->which], leaf) == MAP_ABSENT &&
		    is_inlined_name(finder, tracer->which, leaf) &&
		    trace(tracer, entry) != ORIGIN_OTHER)
			TRY(add_part(finder, tracer->which, leaf, PART_CALLEE));
	}
	return NULL;
}

static void add_samples(struct tracer *tracer)
{
	struct side_code *side = &tracer->finder->result->sides[tracer->which];
	VEC_FOR_EACH(entry, &side->event->entries) {
		uint32_t index = map_get(&tracer->finder->part_of[tracer->which], entry->frames[0]);
		if (index == MAP_ABSENT || !side->parts.items[index].instruction_count)
			continue;
		struct side_part *part = &side->parts.items[index];
		struct diff_amount cost = { entry->samples, entry->period, entry->period_squares };
		const struct annotation *code = &part->annotation;
		uint32_t at = annotation_find_instruction(
			code, entry->offset - code->frame->function.start +
				      code->instructions.items->code->address);
		enum origin origin =
			part->kind == PART_CALLEE ? trace(tracer, entry) : ORIGIN_FUNCTION;
		if (origin == ORIGIN_UNKNOWN)
			side_cost_add(&part->untraced, cost);
		if (origin == ORIGIN_FUNCTION && at != NO_INDEX && part->is_counted[at]) {
			side_cost_add(&part->costs[at], cost);
			side_cost_add(&part->cost, cost);
		}
	}
}

bool side_lacks_counterpart(struct side_by_side *result, const struct side_part *part,
			    size_t instruction, const struct side_code *other)
{
	const struct inline_call *call = part->annotation.instructions.items[instruction].inlined;
	VEC_FOR_EACH(callee, &other->parts)
		if (callee->untraced.samples &&
		    lies_in_copy(result, part->annotation.frame->binary, call,
				 name_number(result, callee->symbol)))
			return true;
	return false;
}

static int compare_parts(const void *left, const void *right)
{
	const struct side_part *a = left;
	const struct side_part *b = right;
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return COMPARE(a->annotation.frame->function.address,
		       b->annotation.frame->function.address);
}

static struct error *find_all(struct tracer tracers[SIDES], const frame_list frames[SIDES])
{
	struct finder *finder = tracers->finder;
	struct side_code *sides = finder->result->sides;
	FOR_EACH_SIDE(which)
		TRY(add_function(finder, which, &frames[which]));
	/* A callee brings in what it has inlined in turn. */
	for (size_t known = 0; known != sides[0].parts.count + sides[1].parts.count;) {
		known = sides[0].parts.count + sides[1].parts.count;
		FOR_EACH_SIDE(which)
			TRY(add_callees(&tracers[which]));
	}
	FOR_EACH_SIDE(which) {
		add_samples(&tracers[which]);
		VEC_SORT(&sides[which].parts, compare_parts);
	}
	return NULL;
}

struct error *side_by_side_find_parts(struct side_by_side *result, const frame_list frames[SIDES],
				      enum code_syntax syntax)
{
	struct finder finder = { .result = result,
				 .syntax = syntax,
				 .name = name_number(result, result->name) };
	struct tracer tracers[SIDES] = { { .finder = &finder }, { .finder = &finder, .which = 1 } };
	struct error *error = find_all(tracers, frames);
	map_free(&finder.inlined);
	FOR_EACH_SIDE(which) {
		map_free(&finder.part_of[which]);
		map_free(&finder.number_of[which]);
		map_free(&tracers[which].ways);
		map_free(&tracers[which].calls);
	}
	return error;
}
