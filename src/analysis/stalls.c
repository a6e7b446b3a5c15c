#include "analysis/stalls.h"

#include <math.h>

#include "events/formula.h"

/* Counters start and stop a few cycles apart, so sound formulas overshoot a little. */
#define TOLERANCE 0.02

/* A pass over a formula, which gathers the events that it names. */
struct walk {
	const struct takt_model *model;
	bool smt;
	bool skips_rows;	       /* other rows are counted in groups of their own */
	const struct stall_tree *tree; /* where values come from, or NULL */
	size_t group;		       /* whose counts are preferred */
	const struct takt_stall_node *node;
	event_set *uncounted;
	struct error *error;
};

static double walk_node(struct walk *walk, const struct takt_stall_node *node);

static bool is_step(const struct takt_stall_node *node)
{
	return node->name[0] == '_';
}

static double count_of(struct walk *walk, const struct takt_model_event *event)
{
	double value = NAN;
	for (size_t i = 0; walk->tree && i < walk->tree->counts.count; i++) {
		const struct stall_count *count = &walk->tree->counts.items[i];
		if (count->event == event && (isnan(value) || count->group == walk->group))
			value = count->value;
	}
	if (isnan(value))
		event_set_add(walk->uncounted, event);
	return value;
}

static double look_up(void *context, const char *name)
{
	struct walk *walk = context;
	if (strcmp(name, "smt") == 0)
		return walk->smt;
	for (const struct takt_stall_node *node = walk->model->stalls; node < walk->node; node++)
		if (strcmp(node->name, name) == 0)
			return walk->skips_rows && !is_step(node) ? NAN : walk_node(walk, node);
	const struct takt_model_event *event = takt_model_event_named(walk->model, name);
	if (event)
		return count_of(walk, event);
	if (!walk->error)
		walk->error = error_new("the model of %s lacks %s", walk->model->title, name);
	return NAN;
}

static struct error *own_events(const struct takt_model *model, bool smt,
				const struct takt_stall_node *node, event_set *out)
{
	struct walk walk = { model, smt, .skips_rows = true, .uncounted = out };
	walk_node(&walk, node);
	return walk.error;
}

/* The group with the most of the row's events, since only ratios within a group are exact. */
static size_t best_group(const struct stall_tree *tree, const struct takt_stall_node *node)
{
	event_set events = { 0 };
	error_free(own_events(tree->model, tree->smt, node, &events));
	size_t best = 0;
	size_t most = 0;
	VEC_FOR_EACH(candidate, &tree->counts) {
		size_t held = 0;
		VEC_FOR_EACH(count, &tree->counts)
			held += count->group == candidate->group &&
				event_set_has(&events, count->event);
		if (held > most) {
			most = held;
			best = candidate->group;
		}
	}
	free(events.items);
	return best;
}

static double walk_node(struct walk *walk, const struct takt_stall_node *node)
{
	struct walk inner = *walk;
	inner.node = node;
	if (walk->tree && !is_step(node))
		inner.group = best_group(walk->tree, node);
	double value;
	struct error *error = formula_evaluate(node->formula, look_up, &inner, &value);
	walk->error = inner.error ? inner.error : error;
	if (inner.error)
		error_free(error);
	return value;
}

static struct error *pack_level(struct packing *packing, bool smt, bool is_top)
{
	struct error *error = NULL;
	for (const struct takt_stall_node *node = packing->model->stalls; node->name && !error;
	     node++) {
		if (is_step(node) || is_top == (node->parent != NULL))
			continue;
		event_set events = { 0 };
		error = own_events(packing->model, smt, node, &events);
		packing_add(packing, &events);
		free(events.items);
	}
	return error;
}

struct error *stalls_pack(struct packing *packing, bool smt)
{
	TRY(pack_level(packing, smt, true));
	return pack_level(packing, smt, false);
}

struct error *stalls_needs(const struct takt_model *model, bool smt, event_set *out)
{
	for (const struct takt_stall_node *node = model->stalls; node->name; node++)
		if (!is_step(node))
			TRY(own_events(model, smt, node, out));
	return NULL;
}

static double notice_smt(void *context, const char *name)
{
	*(bool *)context |= strcmp(name, "smt") == 0;
	return NAN;
}

bool stalls_depend_on_smt(const struct takt_model *model)
{
	bool depends = false;
	double value;
	for (const struct takt_stall_node *node = model->stalls; node->name; node++)
		error_free(formula_evaluate(node->formula, notice_smt, &depends, &value));
	return depends;
}

static bool is_child(const struct takt_stall_node *node, const char *parent)
{
	return parent && node->parent ? strcmp(node->parent, parent) == 0 : parent == node->parent;
}

static struct error *add_rows(struct stall_tree *tree, const char *parent, unsigned depth)
{
	for (const struct takt_stall_node *node = tree->model->stalls; node->name; node++) {
		if (is_step(node) || !is_child(node, parent))
			continue;
		struct stall_row row = { node, depth };
		struct walk walk = { tree->model, tree->smt, .tree = tree,
				     .uncounted = &row.missing };
		double share = walk_node(&walk, node);
		tree->is_inconsistent |= share < -TOLERANCE || share > 1 + TOLERANCE;
		row.share = isnan(share) ? NAN : share > 0 ? MIN(share, 1) : 0;
		VEC_PUSH(&tree->rows, row);
		TRY(walk.error);
		TRY(add_rows(tree, node->name, depth + 1));
	}
	return NULL;
}

static bool is_progress(const struct stall_row *row)
{
	return strcmp(row->node->name, "retiring") == 0 ||
	       strcmp(row->node->name, "not_stalled") == 0;
}

static bool has_back_end(const struct stall_tree *tree)
{
	VEC_FOR_EACH(row, &tree->rows)
		if (strcmp(row->node->name, "backend_bound") == 0)
			return true;
	return false;
}

/*
 * The largest cause below `parent`, which is NULL for the top. None is named if what the rows leave
 * unexplained, which includes any blank ones, is larger.
 */
static const struct stall_row *largest_below(const struct stall_tree *tree,
					     const struct stall_row *parent)
{
	const struct stall_row *largest = NULL;
	double unexplained = parent ? parent->share : 1;
	bool is_whole = !parent && has_back_end(tree);
	VEC_FOR_EACH(row, &tree->rows) {
		if (!is_child(row->node, parent ? parent->node->name : NULL))
			continue;
		is_whole &= !isnan(row->share);
		unexplained -= isnan(row->share) ? 0 : row->share;
		if (!is_progress(row) && row->share > (largest ? largest->share : 0))
			largest = row;
	}
	if (!largest || (!is_whole && unexplained > largest->share))
		return parent;
	return largest_below(tree, largest);
}

void stalls_note(struct stalls *stalls, const char *format, ...)
{
	struct buffer note = { 0 };
	BUFFER_FORMAT_ARGUMENTS(&note, format);
	VEC_PUSH(&stalls->notes, buffer_string(&note));
}

struct error *stalls_evaluate(struct stalls *stalls)
{
	VEC_FOR_EACH(tree, &stalls->trees) {
		TRY(add_rows(tree, NULL, 0));
		tree->cause = largest_below(tree, NULL);
		if (!has_back_end(tree))
			stalls_note(stalls,
				    "%s has no counter for the share of the back end, which "
				    "may stall in any of the other cycles.",
				    tree->model->title);
		if (tree->is_multiplexed)
			stalls_note(stalls,
				    "The events were multiplexed: some were counted for only "
				    "%.0f%% of the time. The shares are estimates, best for "
				    "a long and steady run.",
				    floor(100 * tree->coverage));
		if (tree->is_inconsistent)
			stalls_note(stalls,
				    "The counts contradict each other, so a share was cut to "
				    "0%% or 100%%. Check the CPU model, or measure for longer.");
	}
	return NULL;
}

void stalls_free(struct stalls *stalls)
{
	VEC_FOR_EACH(tree, &stalls->trees) {
		VEC_FOR_EACH(row, &tree->rows)
			free(row->missing.items);
		free(tree->rows.items);
		free(tree->counts.items);
	}
	VEC_FOR_EACH(note, &stalls->notes)
		free(*note);
	free(stalls->trees.items);
	free(stalls->software.items);
	free(stalls->notes.items);
}
