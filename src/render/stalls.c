#include "render/stalls.h"

#include <math.h>

#include "events/generic_model.h"
#include "render/csv.h"
#include "render/html.h"
#include "render/units.h"

extern const struct html_page stalls_page;

enum {
	LINE_WIDTH = 80,
	LABEL_WIDTH = 26
};

static const struct wording {
	const char *name, *label, *meaning;
} wordings[] = {
	{ "frontend_bound", "Front end",
	  "the core waits for instructions, as it does when the hot code is large or scattered" },
	{ "fetch_latency", "Fetch latency",
	  "the core waits for code that is not in its caches or TLB, or lies beyond a jump, so "
	  "keep hot code small and together" },
	{ "fetch_bandwidth", "Fetch bandwidth",
	  "instructions arrive, but too few at a time, as with many taken branches or code too "
	  "large for the decoded cache" },
	{ "backend_bound", "Back end",
	  "instructions are at hand, but wait for data or for an execution unit" },
	{ "memory_bound", "Memory",
	  "instructions wait for loads and stores, so touch less data, or touch it in order" },
	{ "core_bound", "Core",
	  "instructions wait for each other or for a busy unit, as with divisions and long chains "
	  "of dependent arithmetic" },
	{ "resource_bound", "Full queues",
	  "a queue or buffer is full of unfinished instructions, often behind a slow load" },
	{ "bad_speculation", "Bad speculation",
	  "the core does work that it then throws away, mostly after a mispredicted branch" },
	{ "branch_mispredicts", "Branch mispredicts",
	  "the core guesses branches wrongly and throws the work away, so make them predictable "
	  "or remove them" },
	{ "machine_clears", "Machine clears",
	  "the core restarts its pipeline, as when threads write to one cache line or code "
	  "changes itself" },
	{ "smt_contention", "Other hardware thread",
	  "the core is busy with its other hardware thread, so spread threads over more cores" },
	{ "retiring", "Retiring" },
	{ "light_operations", "Light operations" },
	{ "heavy_operations", "Heavy operations" },
	{ "not_stalled", "Not stalled" },
};

static struct wording wording_of(const struct stall_row *row)
{
	for (size_t i = 0; i < COUNT_OF(wordings); i++)
		if (strcmp(wordings[i].name, row->node->name) == 0)
			return wordings[i];
	return (struct wording){ row->node->name, row->node->name };
}

static const char *missing_name(const struct stall_tree *tree, const struct stall_row *row,
				size_t index)
{
	const struct takt_model_event *event = row->missing.items[index];
	return model_is_generic(tree->model) ? event->alias : event->name;
}

static const char *unit_of(const struct stall_tree *tree)
{
	return tree->model->counts_slots ? "slots" : "cycles";
}

static void write_paragraph(struct buffer *out, const char *text)
{
	for (size_t column = LINE_WIDTH, length; *text; text += length + (text[length] == ' ')) {
		length = strcspn(text, " ");
		bool breaks = column + 1 + length > LINE_WIDTH;
		buffer_add_char(out, breaks ? '\n' : ' ');
		buffer_add(out, text, length);
		column = length + (breaks ? 0 : column + 1);
	}
	buffer_add_char(out, '\n');
}

/* For the caller to free; NULL if there is no largest cause. */
static char *explanation(const struct stall_tree *tree)
{
	if (!tree->cause)
		return NULL;
	const struct stall_row *row = tree->cause;
	while (!wording_of(row).meaning && row->depth)
		row--;
	const char *meaning = wording_of(row).meaning;
	return xasprintf("In %.1f%% of %s, %s.", 100 * row->share, unit_of(tree),
			 meaning ? meaning : "the core is stalled");
}

static void write_text_row(struct buffer *out, const struct stall_tree *tree,
			   const struct stall_row *row)
{
	int indent = 2 * (int)row->depth;
	buffer_format(out, "  %*s%-*s", indent, "", LABEL_WIDTH - indent, wording_of(row).label);
	if (isnan(row->share))
		buffer_format(out, "%6s  %s", "-",
			      row->missing.count ? "needs" : "its events counted nothing");
	else
		buffer_format(out, "%5.1f%%", 100 * row->share);
	for (size_t i = 0; i < row->missing.count; i++)
		buffer_format(out, "%s %s", i ? "," : "", missing_name(tree, row, i));
	buffer_add_text(out, row == tree->cause ? "  <- largest cause\n" : "\n");
}

static void write_text_tree(struct buffer *out, const struct stall_tree *tree)
{
	buffer_format(out, "Where the %s went on %s", unit_of(tree), tree->model->title);
	if (tree->pmu)
		buffer_format(out, " (%s)", tree->pmu);
	buffer_add_text(out, "\n\n");
	VEC_FOR_EACH(row, &tree->rows)
		write_text_row(out, tree, row);
	AUTO_FREE char *sentence = explanation(tree);
	if (sentence)
		write_paragraph(out, sentence);
}

static void write_text(struct buffer *out, const struct stalls *stalls)
{
	VEC_FOR_EACH(tree, &stalls->trees) {
		buffer_add_text(out, tree == stalls->trees.items ? "" : "\n");
		write_text_tree(out, tree);
	}
	VEC_FOR_EACH(count, &stalls->software) {
		struct buffer value = { 0 };
		if (!count->is_known)
			buffer_add_text(&value, "not counted");
		else if (count->is_time)
			units_add_duration(&value, count->value);
		else
			units_add_count(&value, count->value);
		buffer_format(out, "%14s  %s\n", buffer_string(&value), count->name);
		buffer_free(&value);
	}
	VEC_FOR_EACH(note, &stalls->notes)
		write_paragraph(out, *note);
}

static void write_json_tree(struct json *json, const struct stall_tree *tree)
{
	AUTO_FREE char *sentence = explanation(tree);
	json_text(json, "cpu", tree->model->name);
	if (json->in_html)
		json_text(json, "cpu_title", tree->model->title);
	json_text(json, "pmu", tree->pmu);
	json_text(json, "unit", unit_of(tree));
	json_bool(json, "multiplexed", tree->is_multiplexed);
	json_text(json, "largest", tree->cause ? tree->cause->node->name : NULL);
	json_text(json, "explanation", sentence);
	json_begin_array(json, "categories");
	VEC_FOR_EACH(row, &tree->rows) {
		json_begin_object(json, NULL);
		json_text(json, "name", row->node->name);
		json_text(json, "parent", row->node->parent);
		json_fraction(json, "share", row->share);
		if (json->in_html) {
			json_text(json, "label", wording_of(row).label);
			json_text(json, "meaning", wording_of(row).meaning);
			json_unsigned(json, "depth", row->depth);
		}
		json_begin_array(json, "missing");
		for (size_t i = 0; i < row->missing.count; i++)
			json_text(json, NULL, missing_name(tree, row, i));
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_json_software(struct json *json, const struct stalls *stalls)
{
	json_unknown(json, "cpu");
	json_begin_array(json, "categories");
	json_end_array(json);
	json_begin_object(json, "software");
	VEC_FOR_EACH(count, &stalls->software)
		json_maybe_unsigned(json, count->name, count->value, count->is_known);
	json_end_object(json);
	if (!json->in_html)
		return;
	json_begin_array(json, "times");
	VEC_FOR_EACH(count, &stalls->software)
		if (count->is_time)
			json_text(json, NULL, count->name);
	json_end_array(json);
}

static void write_json(struct json *json, const char *key, const struct stalls *stalls)
{
	json_begin_object(json, key);
	if (stalls->trees.count)
		write_json_tree(json, stalls->trees.items);
	else
		write_json_software(json, stalls);
	json_begin_array(json, "other_cores");
	for (size_t i = 1; i < stalls->trees.count; i++) {
		json_begin_object(json, NULL);
		write_json_tree(json, &stalls->trees.items[i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "notes");
	VEC_FOR_EACH(note, &stalls->notes)
		json_text(json, NULL, *note);
	json_end_array(json);
	json_end_object(json);
}

static void write_csv(struct output *out, const struct stalls *stalls)
{
	struct csv csv = { out };
	buffer_add_text(&out->text, "cpu,name,parent,share\n");
	VEC_FOR_EACH(tree, &stalls->trees)
		VEC_FOR_EACH(row, &tree->rows) {
			csv_text(&csv, tree->model->name);
			csv_text(&csv, row->node->name);
			csv_text(&csv, row->node->parent);
			struct buffer *cell = csv_begin_cell(&csv);
			if (!isnan(row->share))
				buffer_format(cell, "%.6f", row->share);
			csv_end_line(&csv);
		}
}

void stalls_write_html(struct output *out, const struct stalls *stalls, const char *subject)
{
	AUTO_FREE char *title =
		xasprintf("Stalls%s%s", subject ? " in " : "", subject ? subject : "");
	struct json json = html_begin(out, &stalls_page, title);
	write_json(&json, "stalls", stalls);
	html_end(&json, &stalls_page);
}

void stalls_write(struct output *out, const struct stalls *stalls, enum output_format format)
{
	if (format == FORMAT_JSON)
		write_json(&(struct json){ out }, NULL, stalls);
	else if (format == FORMAT_CSV)
		write_csv(out, stalls);
	else
		write_text(&out->text, stalls);
}
