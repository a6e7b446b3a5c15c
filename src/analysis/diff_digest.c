#include "analysis/diff_digest.h"

#include "base/parallel.h"

/* Bytes of the page. The tables of all events share the room for rows and for nodes. */
enum {
	ROOM_FOR_ROWS = 1000000,
	ROOM_FOR_NODES = 2000000,
	ROOM_FOR_CODE = 1500000,
	ROW_SIZE = 44,
	FUNCTION_SIZE = 10,
	INSTRUCTION_SIZE = 100,
	CELL_SIZE = 170,
	ESCAPE_SIZE = 6,
};

enum {
	MOST_COMPARED = 8,
	SMALL_DIVISOR = 200, /* a function below this fraction of both totals matters little */
};

static size_t text_size(const char *text)
{
	size_t size = 0;
	for (const unsigned char *at = (const unsigned char *)text; at && *at; at++)
		size += *at < ' ' || *at > '~' || *at == '<' || *at == '"' || *at == '\\'
				? ESCAPE_SIZE
				: 1;
	return size;
}

static bool take_room(size_t *room, size_t size)
{
	if (size > *room)
		return false;
	*room -= size;
	return true;
}

/* Makes room for a row or a node, and for its function's name if that is new. */
static bool admit(struct diff_digest *digest, uint32_t function, size_t *room)
{
	if (function == NO_ID || digest->number_of[function])
		return function == NO_ID || take_room(room, ROW_SIZE);
	const struct matching *matching = &digest->diff->matching;
	const struct frame *frame = matching_frame(matching, function, SIDE_AFTER);
	struct digest_function entry = { matching->functions.items[function].symbol,
					 frame_dso(frame) };
	if (!entry.name) {
		AUTO(buffer_free) struct buffer label = { 0 };
		/* The label may hold an address. */
		if (frame->in_kernel)
			buffer_add_text(&label, "[unknown]");
		else
			matching_add_label(&label, matching, function);
		entry.name = intern_string(&digest->names, buffer_string(&label));
	}
	if (!take_room(room,
		       ROW_SIZE + FUNCTION_SIZE + text_size(entry.name) + text_size(entry.dso)))
		return false;
	VEC_PUSH(&digest->functions, entry);
	digest->number_of[function] = (uint32_t)digest->functions.count;
	return true;
}

static void admit_table(struct diff_digest *digest, struct digest_table *part)
{
	const struct diff_table *table = part->table;
	size_t room = ROOM_FOR_ROWS / digest->tables.count;
	while (part->row_count < table->rows.count &&
	       admit(digest, table->rows.items[part->row_count].function, &room))
		part->row_count++;
	room += ROOM_FOR_NODES / digest->tables.count;
	while (part->node_count < part->tree.nodes.count &&
	       admit(digest, part->tree.nodes.items[part->node_count].function, &room))
		part->node_count++;
}

static struct error *refuse_kernel_code(void)
{
	return error_new("a page never holds kernel code, since that shows the kernel's addresses\n"
			 "takt diff --symbol shows it as text.");
}

static struct error *compare_code(struct side_by_side *out, const struct diff *diff,
				  const char *name)
{
	TRY(side_by_side_build(out, diff, name, SYNTAX_ATT));
	FOR_EACH_SIDE(side)
		VEC_FOR_EACH(part, &out->sides[side].parts)
			if (part->annotation.frame->in_kernel)
				return refuse_kernel_code();
	return NULL;
}

static size_t row_size(const struct side_row *row, bool with_source)
{
	size_t size = 0;
	FOR_EACH_SIDE(side)
		size += CELL_SIZE + text_size(row->cells[side].source.file) +
			(with_source ? text_size(row->cells[side].text) : 0);
	return size;
}

static size_t code_size(const struct side_by_side *code, bool with_source)
{
	size_t size = 0;
	FOR_EACH_SIDE(side) {
		VEC_FOR_EACH(part, &code->sides[side].parts)
			size += CELL_SIZE + text_size(part->symbol);
		VEC_FOR_EACH(instruction, &code->sides[side].instructions)
			size += INSTRUCTION_SIZE + text_size(instruction->code->text);
	}
	VEC_FOR_EACH(line, &code->lines)
		size += row_size(line, with_source);
	VEC_FOR_EACH(loop, &code->loops)
		size += row_size(loop, with_source);
	return size;
}

static bool is_worth_comparing(const struct diff_digest *digest, const struct diff_row *row)
{
	const char *name = digest->diff->matching.functions.items[row->function].symbol;
	VEC_FOR_EACH(code, &digest->code)
		if (code->name == name)
			return false;
	bool matters = row->verdict == VERDICT_SIGNIFICANT;
	FOR_EACH_SIDE(side)
		matters |= row->amounts[side].period >
			   digest->diff->tables.items->source[side]->period / SMALL_DIVISOR;
	return name && matters;
}

static void choose_changed_code(struct diff_digest *digest)
{
	const struct diff *diff = digest->diff;
	VEC_FOR_EACH(row, &diff->tables.items->rows) {
		if (digest->code.count < MOST_COMPARED && is_worth_comparing(digest, row) &&
		    !matching_frame(&diff->matching, row->function, SIDE_AFTER)->in_kernel)
			VEC_PUSH(&digest->code,
				 (struct digest_code){
					 diff->matching.functions.items[row->function].symbol,
					 row->function });
	}
}

static void admit_code(struct diff_digest *digest, bool with_source)
{
	size_t room = ROOM_FOR_CODE;
	VEC_FOR_EACH(code, &digest->code)
		if (!code->error && !take_room(&room, code_size(&code->result, with_source)))
			code->error = error_new("the page has no room left for this function\n"
						"Name it with --symbol.");
}

/* Inflating debug information can take longer than all the rest, so it starts first. */
static void open_debug_information(const struct diff_digest *digest)
{
	const struct matching *matching = &digest->diff->matching;
	VEC_FOR_EACH(code, &digest->code) {
		for (int side = 0; side < SIDES && code->function != NO_ID; side++) {
			const struct frame *frame = matching_frame(matching, code->function, side);
			struct source_line line;
			binary_find_line(frame->binary, frame->function.start, &line);
		}
	}
}

/* Job 0 opens the debug information. The trees follow, and then the functions. */
static struct error *build_part(void *context, UNUSED unsigned worker, size_t job)
{
	struct diff_digest *digest = context;
	size_t tables = digest->tables.count;
	if (!job--) {
		open_debug_information(digest);
	} else if (job < tables) {
		struct digest_table *part = &digest->tables.items[job];
		diff_tree_build(&part->tree, digest->diff, part->table,
				(ROOM_FOR_ROWS + ROOM_FOR_NODES) / tables / ROW_SIZE);
	} else {
		struct digest_code *code = &digest->code.items[job - tables];
		code->error = compare_code(&code->result, digest->diff, code->name);
	}
	return NULL;
}

static void settle_source(struct diff_digest *digest, struct side_row *row, bool with_source)
{
	FOR_EACH_SIDE(side) {
		struct side_cell *cell = &row->cells[side];
		if (!with_source || !cell->source.file)
			cell->text = NULL;
		else if (cell->text)
			intern_string(&digest->source_files, cell->source.file);
	}
}

struct error *diff_digest_build(struct diff_digest *out, const struct diff *diff,
				const char *symbol, bool with_source)
{
	*out = (struct diff_digest){ diff };
	VEC_FOR_EACH(table, &diff->tables)
		VEC_PUSH(&out->tables, (struct digest_table){ table });
	if (symbol)
		VEC_PUSH(&out->code, (struct digest_code){ symbol, NO_ID });
	else
		choose_changed_code(out);
	TRY(parallel_run(1 + out->tables.count + out->code.count, build_part, NULL, out));
	if (symbol) {
		struct error *error = out->code.items->error;
		out->code.items->error = NULL;
		TRY(error);
		out->code.items->name = out->code.items->result.name;
	} else {
		admit_code(out, with_source);
	}
	VEC_FOR_EACH(code, &out->code) {
		VEC_FOR_EACH(line, &code->result.lines)
			settle_source(out, line, with_source && !code->error);
		VEC_FOR_EACH(loop, &code->result.loops)
			settle_source(out, loop, with_source && !code->error);
	}
	out->number_of = xcalloc(diff->matching.functions.count + 1, sizeof(*out->number_of));
	VEC_FOR_EACH(part, &out->tables)
		admit_table(out, part);
	return NULL;
}

void diff_digest_free(struct diff_digest *digest)
{
	VEC_FOR_EACH(part, &digest->tables)
		diff_tree_free(&part->tree);
	VEC_FOR_EACH(code, &digest->code) {
		side_by_side_free(&code->result);
		error_free(code->error);
	}
	VEC_FREE(&digest->tables);
	VEC_FREE(&digest->functions);
	VEC_FREE(&digest->code);
	free(digest->number_of);
	intern_free(&digest->source_files);
	intern_free(&digest->names);
}
