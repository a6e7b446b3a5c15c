#include "render/diff_html.h"

#include "render/diff.h"
#include "render/html.h"
#include "render/side_by_side.h"

extern const struct html_page diff_page;

/* Rows and nodes are runs of numbers in one array, which halves the page. */
static void write_figures(struct json *json, const struct diff_digest *digest, uint32_t function,
			  const struct diff_amount amounts[SIDES], enum diff_verdict verdict)
{
	json_unsigned(json, NULL, function == NO_ID ? 0 : digest->number_of[function]);
	FOR_EACH_SIDE(side) {
		json_unsigned(json, NULL, amounts[side].period);
		json_unsigned(json, NULL, amounts[side].samples);
	}
	json_unsigned(json, NULL, verdict);
}

static void write_table(struct json *json, const struct diff_digest *digest,
			const struct digest_table *part)
{
	const struct diff_table *table = part->table;
	json_begin_object(json, NULL);
	diff_write_totals_json(json, digest->diff, table);
	json_bool(json, "is_clock", table->source[SIDE_AFTER]->time_basis == TIME_MEASURED);
	json_bool(json, "has_stacks", part->tree.has_stacks);
	json_unsigned(json, "rows_left_out", table->rows.count - part->row_count);
	json_unsigned(json, "nodes_left_out",
		      part->tree.nodes_left_out + part->tree.nodes.count - part->node_count);
	json_begin_array(json, "rows");
	for (size_t i = 0; i < part->row_count; i++) {
		const struct diff_row *row = &table->rows.items[i];
		write_figures(json, digest, row->function, row->amounts, row->verdict);
	}
	json_end_array(json);
	json_begin_array(json, "nodes");
	for (size_t i = 0; i < part->node_count; i++) {
		const struct diff_node *node = &part->tree.nodes.items[i];
		write_figures(json, digest, node->function, node->amounts, node->verdict);
		json_unsigned(json, NULL, i ? node->parent : 0);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_code(struct json *json, const struct digest_code *code)
{
	json_begin_object(json, NULL);
	json_text(json, "name", code->name);
	if (code->error) {
		json_text(json, "error", code->error->message);
	} else {
		json_bool(json, "has_guessed_shifts", code->result.has_guessed_shifts);
		side_by_side_write_object(json, "result", &code->result);
	}
	json_end_object(json);
}

void diff_write_html(struct output *out, const struct diff_digest *digest, bool names_symbol)
{
	const struct profile *const *profiles = digest->diff->profile;
	AUTO(buffer_free) struct buffer title = { 0 };
	buffer_format(&title, "%s → %s", profiles[SIDE_BEFORE]->replay->recording->name,
		      profiles[SIDE_AFTER]->replay->recording->name);
	struct json json = html_begin(out, &diff_page, buffer_string(&title));
	html_write_trust(&json, "before_trust", &profiles[SIDE_BEFORE]->quality);
	html_write_trust(&json, "after_trust", &profiles[SIDE_AFTER]->quality);
	json_bool(&json, "starts_with_code", names_symbol);
	json_bool(&json, "has_source", digest->source_files.keys.count > 0);
	json_begin_array(&json, "functions");
	VEC_FOR_EACH(function, &digest->functions) {
		json_text(&json, NULL, function->name);
		json_text(&json, NULL, function->dso);
	}
	json_end_array(&json);
	json_begin_array(&json, "events");
	VEC_FOR_EACH(part, &digest->tables)
		write_table(&json, digest, part);
	json_end_array(&json);
	json_begin_array(&json, "code");
	VEC_FOR_EACH(code, &digest->code)
		write_code(&json, code);
	json_end_array(&json);
	html_end(&json, &diff_page);
}
