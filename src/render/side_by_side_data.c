#include "render/about.h"
#include "render/diff.h"
#include "render/side_by_side.h"

static const char *const side_keys[] = { "before", "after" };

static void write_cost(struct json *json, struct diff_amount cost)
{
	json_unsigned(json, "samples", cost.samples);
	json_unsigned(json, "period", cost.period);
}

static void write_change(struct json *json, const struct side_row *row)
{
	if (row->is_incomparable) {
		json_unknown(json, "delta");
		json_unknown(json, "significant");
		json_unknown(json, "verdict");
		return;
	}
	json_signed(json, "delta",
		    diff_delta(row->cells[0].cost.period, row->cells[1].cost.period));
	json_bool(json, "significant", row->verdict == VERDICT_SIGNIFICANT);
	json_text(json, "verdict", diff_verdict_name(row->verdict));
}

static void write_side(struct json *json, const struct side_by_side *result, int which)
{
	static const char *const kinds[] = { "own", "inlined", "callee" };
	const struct side_code *side = &result->sides[which];
	json_begin_object(json, side_keys[which]);
	write_cost(json, result->total.cells[which].cost);
	json_bool(json, "has_lines", side->has_lines);
	quality_write_json(json, &side->profile->quality);
	json_begin_array(json, "parts");
	VEC_FOR_EACH(part, &side->parts) {
		json_begin_object(json, NULL);
		json_text(json, "symbol", part->symbol);
		json_text(json, "dso", frame_dso(part->annotation.frame));
		json_text(json, "kind", kinds[part->kind]);
		write_cost(json, part->cost);
		json_unsigned(json, "untraced_period", part->untraced.period);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_instructions(struct json *json, const struct side_code *side,
			       const struct side_cell *cell)
{
	json_begin_array(json, "instructions");
	for (uint32_t i = 0; i < cell->instruction_count; i++) {
		const struct side_instruction *at = &side->instructions.items[cell->first + i];
		json_begin_object(json, NULL);
		json_hex(json, "address", at->code->address);
		json_text(json, "text", at->code->text);
		json_unsigned(json, "part", at->part);
		json_maybe_unsigned(json, "loop", at->loop, at->loop != NO_INDEX);
		write_cost(json, at->cost);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_row(struct json *json, const struct side_by_side *result,
		      const struct side_row *row)
{
	json_begin_object(json, NULL);
	if (row->depth)
		json_unsigned(json, "depth", row->depth);
	write_change(json, row);
	FOR_EACH_SIDE(which) {
		const struct side_cell *cell = &row->cells[which];
		if (!cell->is_present) {
			json_unknown(json, side_keys[which]);
			continue;
		}
		json_begin_object(json, side_keys[which]);
		json_text(json, "file", cell->source.file);
		json_maybe_unsigned(json, "line", cell->source.line, cell->source.file);
		json_text(json, "text", cell->text);
		write_cost(json, cell->cost);
		json_unsigned(json, "instruction_count", cell->instruction_count);
		if (!row->depth)
			write_instructions(json, &result->sides[which], cell);
		json_end_object(json);
	}
	json_end_object(json);
}

void side_by_side_write_object(struct json *json, const char *key,
			       const struct side_by_side *result)
{
	json_begin_object(json, key);
	json_text(json, "symbol", result->name);
	json_text(json, "event", result->sides[1].event->event->name);
	FOR_EACH_SIDE(which)
		write_side(json, result, which);
	write_change(json, &result->total);
	json_begin_array(json, "loops");
	VEC_FOR_EACH(loop, &result->loops)
		write_row(json, result, loop);
	json_end_array(json);
	json_begin_array(json, "lines");
	VEC_FOR_EACH(line, &result->lines)
		write_row(json, result, line);
	json_end_array(json);
	json_end_object(json);
}

void side_by_side_write_json(struct output *out, const struct side_by_side *result)
{
	side_by_side_write_object(&(struct json){ .out = out }, NULL, result);
}
