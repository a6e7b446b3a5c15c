#include "analysis/stalls_file.h"

#include <strings.h>

#include "events/generic_model.h"

#define HYBRID_PREFIX "cpu_"

enum {
	MAX_COUNTS = 1000
};

static bool names_kind_of_core(const struct csv_count *count)
{
	return strncmp(count->pmu, HYBRID_PREFIX, strlen(HYBRID_PREFIX)) == 0;
}

/* perf writes NAME,cmask=0x6 for what the vendors write as NAME:c6. */
static const struct takt_model_event *with_threshold(const struct takt_model *model,
						     const char *name, const char *term)
{
	char *end;
	unsigned long threshold = strtoul(strchr(term, '=') + 1, &end, 0);
	AUTO_FREE char *ours = xasprintf("%.*s:c%lu", (int)(term - name), name, threshold);
	return *end ? NULL : takt_model_event_named(model, ours);
}

/* The kernel's generic event is one of these, except on POWER, whose formulas use run cycles. */
static const struct takt_model_event *cycles_of(const struct takt_model *model)
{
	static const char *const names[] = { "cycles", "ls_not_halted_cyc", "CPU_CYCLES" };
	const struct takt_model_event *event = NULL;
	for (size_t i = 0; i < COUNT_OF(names) && !event; i++)
		event = takt_model_event_named(model, names[i]);
	return event;
}

static const struct takt_model_event *event_of(const struct takt_model *model,
					       const struct csv_count *count)
{
	if (names_kind_of_core(count) &&
	    strcmp(count->pmu, model->pmu ? model->pmu : "cpu_core") != 0)
		return NULL;
	const char *term = strcasestr(count->name, ",cmask=");
	if (term)
		return with_threshold(model, count->name, term);
	if (strcasecmp(count->name, "cycles") == 0 || strcasecmp(count->name, "cpu-cycles") == 0)
		return cycles_of(model);
	char *end = NULL;
	uint64_t code = count->name[0] == 'r' ? strtoull(count->name + 1, &end, 16) : 0;
	for (const struct takt_model_event *event = model->events; code && !*end && event->name;
	     event++)
		if (event->config == code)
			return event;
	return takt_model_event_named(model, count->name);
}

static bool has_count(const struct stall_tree *tree, const struct takt_model_event *event,
		      size_t first_group)
{
	VEC_FOR_EACH(count, &tree->counts)
		if (count->event == event && count->group >= first_group)
			return true;
	return false;
}

/* Bit 0 for user space and bit 1 for the kernel. */
static unsigned privilege_of(const struct csv_count *count)
{
	unsigned levels = !!strchr(count->modifiers, 'u') + 2 * !!strchr(count->modifiers, 'k');
	return levels ? levels : 3;
}

/* The file does not mark groups, but members are adjacent, distinct, and ran equally long. */
static struct error *take_counts(struct stall_tree *tree, const struct counter_csv *csv)
{
	const struct csv_count *before = NULL;
	size_t group = 0;
	VEC_FOR_EACH(count, &csv->counts) {
		const struct takt_model_event *event = event_of(tree->model, count);
		if (!event || count->state != CSV_COUNTED)
			continue;
		if (before && privilege_of(before) != privilege_of(count))
			return error_new("%s and %s were counted with different modifiers\n"
					 "Give :u or :k to all events or to none.",
					 before->name, count->name);
		if (tree->counts.count == MAX_COUNTS)
			return error_new("it has more than %d stall events", MAX_COUNTS);
		group += before && (before->running_share != count->running_share ||
				    has_count(tree, event, group));
		VEC_PUSH(&tree->counts, (struct stall_count){ event, group, count->value });
		tree->coverage = MIN(tree->coverage, count->running_share);
		/* On a hybrid CPU, time on the other kind of core looks the same. */
		tree->is_multiplexed |= count->running_share < 1 &&
					(!tree->pmu || count->running_share != tree->coverage ||
					 (before && before->running_share != tree->coverage));
		before = count;
	}
	return NULL;
}

static size_t count_missing(const struct stall_tree *tree, bool smt)
{
	event_set needs = { 0 };
	error_free(stalls_needs(tree->model, smt, &needs));
	size_t missing = 0;
	for (size_t i = 0; i < needs.count; i++)
		missing += !has_count(tree, needs.items[i], 0);
	free(needs.items);
	return missing;
}

static struct error *add_tree(struct stalls *stalls, const struct counter_csv *csv,
			      const struct takt_model *model, enum smt_setting smt)
{
	VEC_PUSH(&stalls->trees, (struct stall_tree){ model, model->pmu, .coverage = 1 });
	struct stall_tree *tree = VEC_LAST(&stalls->trees);
	TRY(take_counts(tree, csv));
	tree->smt = smt == SMT_ON;
	if (smt != SMT_UNKNOWN || !stalls_depend_on_smt(model))
		return NULL;
	tree->smt = count_missing(tree, true) <= count_missing(tree, false);
	stalls_note(stalls, "The file's events suggest that SMT was %s. If not, add --smt %s.",
		    tree->smt ? "on" : "off", tree->smt ? "off" : "on");
	return NULL;
}

enum fit {
	FITS_NO_ROW,
	FITS_SOME_ROWS,
	FITS_TOP_LEVEL,
};

static enum fit fit_of(const struct takt_model *model, const struct counter_csv *csv)
{
	AUTO(stalls_free) struct stalls trial = { 0 };
	struct error *error = add_tree(&trial, csv, model, SMT_UNKNOWN);
	error = error ? error : stalls_evaluate(&trial);
	bool has_all = !error;
	bool has_any = !has_all; /* so that the error is met again, and shown */
	error_free(error);
	VEC_FOR_EACH(row, &trial.trees.items->rows) {
		has_all &= row->depth || !row->missing.count;
		has_any |= !row->missing.count;
	}
	return has_all ? FITS_TOP_LEVEL : has_any ? FITS_SOME_ROWS : FITS_NO_ROW;
}

static const struct takt_model *generic_fit(const struct counter_csv *csv)
{
	const struct takt_model *const *model = generic_models;
	while (*model && fit_of(*model, csv) != FITS_TOP_LEVEL)
		model++;
	return *model;
}

/* Leaves `out` NULL if no model fits. */
static struct error *guess_model(const struct counter_csv *csv, const struct takt_model **out)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	size_t matches = 0;
	for (const struct takt_model *const *model = takt_models; *model; model++)
		if (fit_of(*model, csv) == FITS_TOP_LEVEL) {
			buffer_format(&names, "%s%s", matches++ ? ", " : "", (*model)->name);
			*out = *model;
		}
	if (matches > 1)
		return error_usage("its events fit several CPUs: %s\nName one with --cpu.",
				   buffer_string(&names));
	return NULL;
}

/* The model of a hybrid CPU's other kind of core, if the file has counts of it. */
static const struct takt_model *other_kind(const struct takt_model *model,
					   const struct counter_csv *csv)
{
	const struct takt_cpu_range *cpu = model->cpus;
	struct takt_cpu_id id = { cpu->vendor, cpu->family, cpu->first_model };
	VEC_FOR_EACH(count, &csv->counts) {
		const struct takt_model *other =
			names_kind_of_core(count) ? takt_model_of(id, count->pmu) : NULL;
		if (model->pmu && other && other != model && event_of(other, count))
			return other;
	}
	return NULL;
}

static struct error *choose_model(struct stalls *stalls, const struct counter_csv *csv,
				  const struct takt_model **model)
{
	if (!*model) {
		TRY(guess_model(csv, model));
		if (*model)
			stalls_note(stalls,
				    "The CPU was told from the names of the events. If that is "
				    "wrong, name it with --cpu.");
	}
	const struct takt_model *generic =
		!*model || fit_of(*model, csv) == FITS_NO_ROW ? generic_fit(csv) : NULL;
	if (generic) {
		stalls_note(stalls,
			    "Only the kernel's generic events in the file could be used. For "
			    "the CPU's own: takt stalls --cpu %s --print-events",
			    *model ? (*model)->name : "MODEL");
		*model = generic;
	}
	return *model ? NULL
		      : error_usage("its events do not tell which CPU it is from\n"
				    "Name that with --cpu.");
}

struct error *stalls_from_file(struct stalls *stalls, const struct counter_csv *csv,
			       const struct takt_model *model, enum smt_setting smt)
{
	TRY(choose_model(stalls, csv, &model));
	bool names_any = false;
	VEC_FOR_EACH(count, &csv->counts)
		names_any |= event_of(model, count) != NULL;
	if (!names_any)
		return error_new("it has none of the stall events of %s\n"
				 "To list them: takt stalls --cpu %s --print-events",
				 model->title, model->name);
	if (csv->dropped_last_interval)
		stalls_note(stalls,
			    "The file ends in the middle of an interval, which is left out.");
	TRY(add_tree(stalls, csv, model, smt));
	const struct takt_model *other = other_kind(model, csv);
	return other ? add_tree(stalls, csv, other, smt) : NULL;
}
