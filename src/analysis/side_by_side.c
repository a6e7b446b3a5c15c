#include "analysis/side_by_side_steps.h"
#include "base/map.h"
#include "base/parse.h"

/* Where a part's loops lie among the result's loops. */
struct part_loops {
	uint32_t *rows; /* for each of its loops; NO_INDEX for a loop around an inlined copy */
};

struct builder {
	struct side_by_side *result;
	side_lines lines[SIDES];
	struct part_loops *loops[SIDES];
	/* By the rows of lines. A line in the bodies of several loops is its own head. */
	struct map head_of, loop_of;
	bool has_lines;
};

static int compare_lines(const void *left, const void *right)
{
	const struct source_line *a = &((const struct side_line *)left)->source;
	const struct source_line *b = &((const struct side_line *)right)->source;
	int order = a->file == b->file ? 0 : strcmp(a->file, b->file);
	return order ? order : COMPARE(a->line, b->line);
}

static uint64_t mnemonic_bit(const char *text)
{
	uint64_t hash = 0;
	for (; *text && *text != ' ' && *text != '\t'; text++)
		hash = hash * 31 + (unsigned char)*text;
	return 1ULL << hash % 61;
}

static void collect_lines(const struct side_code *side, side_lines *lines)
{
	VEC_FOR_EACH(part, &side->parts) {
		const struct annotation *code = &part->annotation;
		for (size_t i = 0; i < code->instructions.count; i++) {
			const struct annotated_instruction *at = &code->instructions.items[i];
			if (!part->is_counted[i] || !at->source.file || !at->source.line)
				continue;
			const char *text =
				at->line == NO_INDEX ? NULL : code->lines.items[at->line].text;
			VEC_PUSH(lines, (struct side_line){ at->source, text,
							    mnemonic_bit(at->code->text), 0 });
		}
	}
	VEC_SORT(lines, compare_lines);
	size_t kept = 0;
	VEC_FOR_EACH(line, lines) {
		if (kept && compare_lines(line, &lines->items[kept - 1]) == 0)
			lines->items[kept - 1].shape |= line->shape;
		else
			lines->items[kept++] = *line;
	}
	lines->count = kept;
}

/* The last row is for code without a line. */
static uint32_t line_row(const struct builder *builder, int which, struct source_line source)
{
	const side_lines *lines = &builder->lines[which];
	struct side_line key = { .source = source };
	const struct side_line *line =
		source.file && lines->count
			? bsearch(&key, lines->items, lines->count, sizeof(key), compare_lines)
			: NULL;
	return line ? line->row : (uint32_t)builder->result->lines.count - 1;
}

static bool loop_holds(const struct annotation *code, uint32_t loop, size_t instruction)
{
	uint32_t at = instruction < code->instructions.count
			      ? code->instructions.items[instruction].loop
			      : NO_INDEX;
	while (at != NO_INDEX && at != loop)
		at = code->loops.items[at].outer;
	return at == loop;
}

/* A loop is the function's if the function's code can end it. Marks such loops with row 0. */
static uint32_t *find_own_loops(const struct side_part *part)
{
	const struct annotation *code = &part->annotation;
	uint32_t *rows = xcalloc(code->loops.count, sizeof(*rows));
	if (part->kind != PART_COPY)
		return rows;
	memset(rows, 0xff, code->loops.count * sizeof(*rows));
	for (size_t i = 0; i < code->instructions.count; i++) {
		const struct annotated_instruction *at = &code->instructions.items[i];
		if (part->is_counted[i] && at->loop != NO_INDEX && at->code->flow == FLOW_BRANCH &&
		    (!loop_holds(code, at->loop, at->target) || !loop_holds(code, at->loop, i + 1)))
			rows[at->loop] = 0;
	}
	return rows;
}

static bool has_inner_loop(const struct annotation *code, uint32_t loop)
{
	VEC_FOR_EACH(inner, &code->loops)
		if (inner->outer == loop)
			return true;
	return false;
}

/* Notes, for each line in the body of an innermost loop, the line of that loop. */
static void note_loop_bodies(struct builder *builder, int which, const struct side_part *part)
{
	const struct annotation *code = &part->annotation;
	uint32_t no_line = (uint32_t)builder->result->lines.count - 1;
	for (size_t i = 0; i < code->instructions.count; i++) {
		const struct annotated_instruction *at = &code->instructions.items[i];
		if (!part->is_counted[i] || at->loop == NO_INDEX || has_inner_loop(code, at->loop))
			continue;
		uint32_t head = line_row(builder, which, code->loops.items[at->loop].source);
		uint32_t line = line_row(builder, which, at->source);
		if (line == head || line == no_line || head == no_line)
			continue;
		uint32_t known = map_get(&builder->head_of, line);
		map_put(&builder->head_of, line,
			known == MAP_ABSENT || known == head ? head : line);
	}
}

/* clang gives a vector loop's jump a line of its body. Other builds of the loop show its head. */
static uint32_t loop_line(const struct builder *builder, int which, const struct annotation *code,
			  uint32_t index)
{
	const struct annotated_loop *loop = &code->loops.items[index];
	uint32_t line = line_row(builder, which, loop->source);
	uint32_t head = map_get(&builder->head_of, line);
	if (head == MAP_ABSENT || has_inner_loop(code, index) ||
	    (head > line && map_get(&builder->head_of, head) == line))
		return line;
	for (uint32_t at = loop->outer; at != NO_INDEX; at = code->loops.items[at].outer)
		if (line_row(builder, which, code->loops.items[at].source) == head)
			return line;
	return head;
}

/* Loops that start on one line share a row, such as a vector loop and its remainder. */
static uint32_t loop_row(struct builder *builder, int which, uint32_t line, uint32_t outer)
{
	struct side_by_side *result = builder->result;
	uint32_t row = map_get(&builder->loop_of, line);
	if (row == MAP_ABSENT || line == result->lines.count - 1) {
		row = (uint32_t)result->loops.count;
		map_put(&builder->loop_of, line, row);
		uint32_t depth = outer == NO_INDEX ? 1 : result->loops.items[outer].depth + 1;
		VEC_PUSH(&result->loops, (struct side_row){ .depth = depth });
	}
	const struct side_cell *start = &result->lines.items[line].cells[which];
	result->loops.items[row].cells[which] = (struct side_cell){ .is_present = true,
								    .source = start->source,
								    .text = start->text };
	return row;
}

static void make_loop_rows(struct builder *builder, int which)
{
	const struct side_code *side = &builder->result->sides[which];
	builder->loops[which] = xcalloc(side->parts.count, sizeof(struct part_loops));
	for (size_t p = 0; p < side->parts.count; p++) {
		const struct annotation *code = &side->parts.items[p].annotation;
		uint32_t *rows = builder->loops[which][p].rows =
			find_own_loops(&side->parts.items[p]);
		for (uint32_t i = 0; i < code->loops.count; i++) {
			uint32_t outer = code->loops.items[i].outer;
			if (rows[i] != NO_INDEX)
				rows[i] =
					loop_row(builder, which, loop_line(builder, which, code, i),
						 outer == NO_INDEX ? NO_INDEX : rows[outer]);
		}
	}
}

/* Without lines, loops pair up in order, if both builds have the same nest of them. */
static void pair_loops_in_order(struct builder *builder, size_t before_count)
{
	struct side_by_side *result = builder->result;
	struct side_row *loops = result->loops.items;
	if (result->loops.count != 2 * before_count)
		return;
	for (size_t i = 0; i < before_count; i++)
		if (loops[i].depth != loops[before_count + i].depth)
			return;
	for (size_t i = 0; i < before_count; i++)
		loops[i].cells[1] = loops[before_count + i].cells[1];
	result->loops.count = before_count;
	for (size_t p = 0; p < result->sides[1].parts.count; p++)
		for (size_t i = 0; i < result->sides[1].parts.items[p].annotation.loops.count; i++)
			if (builder->loops[1][p].rows[i] != NO_INDEX)
				builder->loops[1][p].rows[i] -= (uint32_t)before_count;
}

/* The result's loops around an instruction of its own part, innermost first and each once. */
static void list_loops(const struct annotation *code, const struct part_loops *loops,
		       size_t instruction, id_list *out)
{
	out->count = 0;
	for (uint32_t at = code->instructions.items[instruction].loop; at != NO_INDEX;
	     at = code->loops.items[at].outer) {
		bool is_new = loops->rows[at] != NO_INDEX;
		VEC_FOR_EACH(row, out)
			is_new &= *row != loops->rows[at];
		if (is_new)
			VEC_PUSH(out, loops->rows[at]);
	}
}

/* A callee's time is in the loops that hold all its calls. Which call it came from is unknown. */
static void add_callee_to_loops(struct builder *builder, int which, size_t index)
{
	struct side_by_side *result = builder->result;
	const struct side_code *side = &result->sides[which];
	const struct side_part *callee = &side->parts.items[index];
	AUTO_FREE uint32_t *calls_in = xcalloc(result->loops.count, sizeof(*calls_in));
	uint32_t calls = 0;
	bool is_direct = true;
	id_list around = { 0 };
	for (size_t p = 0; p < side->parts.count; p++) {
		const struct side_part *part = &side->parts.items[p];
		for (size_t i = 0; i < part->annotation.instructions.count; i++) {
			if (!part->is_counted[i] || !side_part_enters(part, i, callee))
				continue;
			calls++;
			is_direct &= part->kind != PART_CALLEE;
			list_loops(&part->annotation, &builder->loops[which][p], i, &around);
			VEC_FOR_EACH(row, &around)
				calls_in[*row]++;
		}
	}
	VEC_FREE(&around);
	for (size_t i = 0; i < result->loops.count; i++) {
		struct side_row *loop = &result->loops.items[i];
		bool holds_all = calls && calls_in[i] == calls;
		if (holds_all) {
			diff_amount_add(&loop->cells[which].cost, callee->cost);
			loop->cells[which].instruction_count += callee->instruction_count;
		}
		bool may_hold = calls_in[i] || !calls || !is_direct;
		if (may_hold && (callee->untraced.samples || (!holds_all && callee->cost.samples)))
			loop->is_incomparable = true;
	}
}

static void add_to_row(struct side_row *row, int which, struct diff_amount cost, bool is_comparable)
{
	row->cells[which].is_present = true;
	row->cells[which].instruction_count++;
	diff_amount_add(&row->cells[which].cost, cost);
	if (!is_comparable)
		row->is_incomparable = true;
}

static void place_part(struct builder *builder, int which, uint32_t index)
{
	struct side_by_side *result = builder->result;
	struct side_code *side = &result->sides[which];
	const struct side_part *part = &side->parts.items[index];
	id_list around = { 0 };
	for (size_t i = 0; i < part->annotation.instructions.count; i++) {
		const struct annotated_instruction *at = &part->annotation.instructions.items[i];
		if (!part->is_counted[i])
			continue;
		bool is_comparable =
			!part->untraced.samples &&
			!side_lacks_counterpart(result, part, i, &result->sides[!which]);
		struct side_row *line = &result->lines.items[line_row(builder, which, at->source)];
		const struct side_cell *cell = &line->cells[which];
		list_loops(&part->annotation, &builder->loops[which][index], i, &around);
		side->instructions.items[cell->first + cell->instruction_count] =
			(struct side_instruction){ at->code, index,
						   around.count ? around.items[0] : NO_INDEX,
						   part->costs[i] };
		add_to_row(line, which, part->costs[i], is_comparable);
		add_to_row(&result->total, which, part->costs[i], is_comparable);
		VEC_FOR_EACH(row, &around)
			add_to_row(&result->loops.items[*row], which, part->costs[i],
				   is_comparable);
	}
	VEC_FREE(&around);
	if (part->kind == PART_CALLEE)
		add_callee_to_loops(builder, which, index);
}

static void place_instructions(struct builder *builder, int which)
{
	struct side_by_side *result = builder->result;
	struct side_code *side = &result->sides[which];
	AUTO_FREE uint32_t *counts = xcalloc(result->lines.count, sizeof(*counts));
	VEC_FOR_EACH(part, &side->parts)
		for (size_t i = 0; i < part->annotation.instructions.count; i++)
			counts[line_row(builder, which,
					part->annotation.instructions.items[i].source)] +=
				part->is_counted[i];
	for (size_t i = 0; i < result->lines.count; i++) {
		result->lines.items[i].cells[which].first = (uint32_t)side->instructions.count;
		side->instructions.count += counts[i];
	}
	VEC_RESERVE(&side->instructions, side->instructions.count);
	for (uint32_t p = 0; p < side->parts.count; p++)
		place_part(builder, which, p);
}

static bool has_samples(const struct side_row *row)
{
	return row->cells[0].cost.samples || row->cells[1].cost.samples;
}

static void judge(const struct side_by_side *result, struct side_row *row, size_t tests)
{
	/* Without lines an inlined copy cannot be found, so its absence means nothing. */
	row->is_incomparable |= !result->sides[0].parts.count || !result->sides[1].parts.count;
	struct diff_amount amounts[SIDES] = { row->cells[0].cost, row->cells[1].cost };
	if (!row->is_incomparable)
		row->verdict = diff_judge(result->table->noise, amounts, tests, false);
}

/* Time without a line may belong to any line, so a change must stand with it added too. */
static void judge_line(const struct side_by_side *result, struct side_row *line,
		       const struct side_row *rest, size_t tests)
{
	judge(result, line, tests);
	if (line == rest || line->verdict != VERDICT_SIGNIFICANT)
		return;
	int lesser = line->cells[1].cost.period < line->cells[0].cost.period;
	struct side_row most = *line;
	diff_amount_add(&most.cells[lesser].cost, rest->cells[lesser].cost);
	judge(result, &most, tests);
	if (most.verdict != VERDICT_SIGNIFICANT ||
	    most.cells[lesser].cost.period >= most.cells[!lesser].cost.period)
		line->verdict = VERDICT_UNSURE;
}

static void judge_rows(struct side_by_side *result, bool has_lines)
{
	struct side_row *rest = VEC_LAST(&result->lines);
	if (!rest->cells[0].is_present && !rest->cells[1].is_present)
		result->lines.count--;
	else if (has_lines)
		rest->is_incomparable = true;
	size_t tests = 1;
	VEC_FOR_EACH(line, &result->lines)
		tests += has_samples(line);
	VEC_FOR_EACH(loop, &result->loops)
		tests += has_samples(loop);
	judge(result, &result->total, 1);
	VEC_FOR_EACH(line, &result->lines)
		judge_line(result, line, rest, tests);
	VEC_FOR_EACH(loop, &result->loops) {
		/* The other build may do its work unrolled, or in another loop. */
		if (!loop->cells[0].is_present || !loop->cells[1].is_present)
			loop->is_incomparable = true;
		judge(result, loop, tests);
	}
}

static void make_rows(struct builder *builder)
{
	struct side_by_side *result = builder->result;
	for (int which = 0; which < 2 && builder->has_lines; which++)
		collect_lines(&result->sides[which], &builder->lines[which]);
	side_by_side_align(result, builder->lines);
	VEC_PUSH(&result->lines, (struct side_row){ 0 });

	FOR_EACH_SIDE(which)
		VEC_FOR_EACH(part, &result->sides[which].parts)
			note_loop_bodies(builder, which, part);
	make_loop_rows(builder, 0);
	size_t before_count = result->loops.count;
	make_loop_rows(builder, 1);
	if (!builder->has_lines)
		pair_loops_in_order(builder, before_count);
	map_free(&builder->head_of);
	map_free(&builder->loop_of);
}

static struct error *find_code(struct side_by_side *result, const struct diff *diff,
			       enum code_syntax syntax)
{
	id_list functions = { 0 };
	frame_list frames[SIDES] = { 0 };
	matching_find(&diff->matching, result->name, &functions);
	VEC_FOR_EACH(function, &functions) {
		const char *symbol = diff->matching.functions.items[*function].symbol;
		if (!symbol)
			continue;
		result->name = symbol;
		FOR_EACH_SIDE(which)
			matching_frames(&diff->matching, *function, which, &frames[which]);
	}
	struct error *error = side_by_side_find_parts(result, diff, frames, syntax);
	VEC_FREE(&functions);
	FOR_EACH_SIDE(which)
		VEC_FREE(&frames[which]);
	return error;
}

struct error *side_by_side_build(struct side_by_side *out, const struct diff *diff,
				 const char *name, enum code_syntax syntax)
{
	*out = (struct side_by_side){ .name = name, .table = diff->tables.items };
	struct side_code *sides = out->sides;
	FOR_EACH_SIDE(which)
		sides[which] = (struct side_code){ .profile = diff->profile[which],
						   .event = out->table->source[which] };
	TRY(find_code(out, diff, syntax));
	if (!sides[0].parts.count && !sides[1].parts.count)
		return error_hint(error_new("neither recording has samples in '%s'", name),
				  "takt diff without --symbol lists the functions that have. "
				  "One that was inlined is found only in a build with -g.");

	struct builder builder = { .result = out,
				   .has_lines = (sides[0].has_lines || !sides[0].parts.count) &&
						(sides[1].has_lines || !sides[1].parts.count) };
	make_rows(&builder);
	FOR_EACH_SIDE(which) {
		place_instructions(&builder, which);
		for (size_t p = 0; p < sides[which].parts.count; p++)
			free(builder.loops[which][p].rows);
		free(builder.loops[which]);
		VEC_FREE(&builder.lines[which]);
	}
	judge_rows(out, builder.has_lines);
	return NULL;
}

void side_by_side_free(struct side_by_side *result)
{
	FOR_EACH_SIDE(which) {
		VEC_FOR_EACH(part, &result->sides[which].parts) {
			annotation_free(&part->annotation);
			free(part->is_counted);
			free(part->costs);
		}
		VEC_FREE(&result->sides[which].parts);
		VEC_FREE(&result->sides[which].instructions);
	}
	VEC_FREE(&result->lines);
	VEC_FREE(&result->loops);
	intern_free(&result->names);
}
