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
	const struct diff *diff;
	enum code_syntax syntax;
	struct map inlined;	   /* numbers of the names that are inlined into the function */
	struct map part_of[SIDES]; /* by frame */
	struct map is_copy;	   /* by inline call: whether it is in a copy of the function */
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

/* Whether the sample is of the event that is compared. */
static bool is_compared(const struct side_code *side, const struct entry_ref *ref)
{
	return side->event == &side->profile->events.items[ref->event];
}

static bool is_inlined_name(const struct finder *finder, int which, frame_id id)
{
	const struct matching *matching = &finder->diff->matching;
	const char *name = matching->functions.items[matching->function_of[which][id]].symbol;
	return name && finder->inlined.count &&
	       map_get(&finder->inlined, intern_find(&finder->result->names, name, strlen(name))) !=
		       MAP_ABSENT;
}

static bool lies_in_copy(struct side_by_side *result, struct binary *binary,
			 const struct inline_call *call, uint32_t name)
{
	for (; call; call = inline_call_outer(call))
		if (name_number(result, inline_call_name(binary, call)) == name)
			return true;
	return false;
}

static bool is_in_copy(struct finder *finder, struct binary *binary, const struct inline_call *call)
{
	uint32_t known = call ? map_get(&finder->is_copy, (uintptr_t)call) : false;
	if (known == MAP_ABSENT) {
		known = lies_in_copy(finder->result, binary, call, finder->name);
		map_put(&finder->is_copy, (uintptr_t)call, known);
	}
	return known;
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
	TRY(annotation_build(&part->annotation, &finder->diff->entries[which], id, &options));

	size_t count = part->annotation.instructions.count;
	part->is_counted = xcalloc(count, sizeof(*part->is_counted));
	part->costs = xcalloc(count, sizeof(*part->costs));
	for (size_t i = 0; i < count; i++) {
		const struct annotated_instruction *at = &part->annotation.instructions.items[i];
		if (kind == PART_COPY && !is_in_copy(finder, frame->binary, at->inlined))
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

static bool has_sampled_copy(struct finder *finder, int which, frame_id id)
{
	const struct side_code *side = &finder->result->sides[which];
	const struct entry_index *entries = &finder->diff->entries[which];
	const struct frame *frame = frame_at(side, id);
	if (!entry_index_has(entries, id) || !may_hold_copies(side, frame) ||
	    !binary_has_dwarf(frame->binary))
		return false;
	FOR_EACH_ENTRY_OF(ref, entries, id) {
		uint64_t offset = entry_index_at(entries, ref)->offset;
		if (is_compared(side, ref) &&
		    is_in_copy(finder, frame->binary, binary_find_inline(frame->binary, offset)))
			return true;
	}
	return false;
}

static struct error *add_function(struct finder *finder, int which, const frame_list *frames)
{
	VEC_FOR_EACH(frame, frames)
		TRY(add_part(finder, which, *frame, PART_OWN));
	for (frame_id id = 0; id < finder->diff->entries[which].frame_count; id++)
		if (has_sampled_copy(finder, which, id) &&
		    map_get(&finder->part_of[which], id) == MAP_ABSENT)
			TRY(add_part(finder, which, id, PART_COPY));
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
	frame_id callee = entry->self;
	stack_id callers = entry->callers;
	struct stack_node caller = { 0 };
	for (; callers; callee = caller.frame, callers = caller.callers) {
		caller = stack_table_at(&side->profile->stacks, callers);
		uint32_t part = map_get(&finder->part_of[tracer->which], caller.frame);
		if (part != MAP_ABSENT && side->parts.items[part].kind == PART_OWN)
			return ORIGIN_FUNCTION;
		if (part != MAP_ABSENT && side->parts.items[part].kind == PART_COPY) {
			unsigned ways = known_ways_in(tracer, part, callee);
			if (ways & BY_CALL)
				return ways & FROM_OUTSIDE ? ORIGIN_UNKNOWN : ORIGIN_FUNCTION;
			break;
		}
		if (!is_inlined_name(finder, tracer->which, caller.frame))
			break;
	}
	bool has_caller = callers && is_seen_to_call(tracer, caller.frame, callee);
	unsigned hidden = has_caller ? BY_JUMP : BY_JUMP | BY_CALL;
	for (uint32_t part = 0; part < side->parts.count; part++)
		if (known_ways_in(tracer, part, callee) & hidden)
			return ORIGIN_UNKNOWN;
	return ORIGIN_OTHER;
}

static bool may_come_from_function(struct tracer *tracer, frame_id callee)
{
	const struct entry_index *entries = &tracer->finder->diff->entries[tracer->which];
	FOR_EACH_ENTRY_OF(ref, entries, callee)
		if (is_compared(&tracer->finder->result->sides[tracer->which], ref) &&
		    trace(tracer, entry_index_at(entries, ref)) != ORIGIN_OTHER)
			return true;
	return false;
}

static struct error *add_callees(struct tracer *tracer)
{
	struct finder *finder = tracer->finder;
	const struct entry_index *entries = &finder->diff->entries[tracer->which];
	for (frame_id id = 0; finder->inlined.count && id < entries->frame_count; id++)
		if (is_inlined_name(finder, tracer->which, id) &&
		    map_get(&finder->part_of[tracer->which], id) == MAP_ABSENT &&
		    may_come_from_function(tracer, id))
			TRY(add_part(finder, tracer->which, id, PART_CALLEE));
	return NULL;
}

static void add_samples(struct tracer *tracer, struct side_part *part)
{
	const struct entry_index *entries = &tracer->finder->diff->entries[tracer->which];
	const struct annotation *code = &part->annotation;
	FOR_EACH_ENTRY_OF(ref, entries, part->frame) {
		if (!part->instruction_count ||
		    !is_compared(&tracer->finder->result->sides[tracer->which], ref))
			continue;
		const struct profile_entry *entry = entry_index_at(entries, ref);
		uint32_t at = annotation_find_instruction(
			code, entry->offset - code->frame->function.start +
				      code->instructions.items->code->address);
		enum origin origin =
			part->kind == PART_CALLEE ? trace(tracer, entry) : ORIGIN_FUNCTION;
		if (origin == ORIGIN_UNKNOWN)
			diff_amount_add(&part->untraced, diff_amount_of(entry));
		if (origin == ORIGIN_FUNCTION && at != NO_INDEX && part->is_counted[at]) {
			diff_amount_add(&part->costs[at], diff_amount_of(entry));
			diff_amount_add(&part->cost, diff_amount_of(entry));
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
		VEC_FOR_EACH(part, &sides[which].parts)
			add_samples(&tracers[which], part);
		VEC_SORT(&sides[which].parts, compare_parts);
	}
	return NULL;
}

struct error *side_by_side_find_parts(struct side_by_side *result, const struct diff *diff,
				      const frame_list frames[SIDES], enum code_syntax syntax)
{
	struct finder finder = { .result = result,
				 .diff = diff,
				 .syntax = syntax,
				 .name = name_number(result, result->name) };
	struct tracer tracers[SIDES] = { { .finder = &finder }, { .finder = &finder, .which = 1 } };
	struct error *error = find_all(tracers, frames);
	map_free(&finder.inlined);
	map_free(&finder.is_copy);
	FOR_EACH_SIDE(which) {
		map_free(&finder.part_of[which]);
		map_free(&tracers[which].ways);
		map_free(&tracers[which].calls);
	}
	return error;
}
