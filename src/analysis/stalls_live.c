#include "analysis/stalls_live.h"

#include "base/file.h"
#include "events/generic_model.h"

static const char *const software_events[] = {
	"task-clock", "context-switches", "cpu-migrations", "page-faults", "major-faults",
};

static bool is_switched_on(const char *path)
{
	AUTO_FREE char *line = file_read_line(path);
	return line && line[0] == '1';
}

static const char *kind_of_core(const struct stalls_plan *plan, size_t index)
{
	return plan->pmu_count > 1 ? plan->pmus[index].name : NULL;
}

struct error *stalls_plan(struct stalls_plan *plan, const struct takt_model *model)
{
	plan->pmu_count = takt_core_pmus(NULL, plan->pmus);
	plan->smt = is_switched_on("/sys/devices/system/cpu/smt/active");
	if (model && plan->pmu_count > 1)
		return error_usage("--cpu names one kind of core, and this CPU has several\n"
				   "Leave it out.");
	for (size_t i = 0; i < plan->pmu_count; i++) {
		struct packing *packing = &plan->packings[i];
		packing->model = model ? model : takt_running_model(&plan->pmus[i]);
		if (!packing->model)
			packing->model = generic_model_of(plan->pmus[i].name);
		packing->has_watchdog = is_switched_on("/proc/sys/kernel/nmi_watchdog");
		TRY(stalls_pack(packing, plan->smt));
		buffer_add_text(&plan->events, i ? "," : "");
		packing_write(packing, kind_of_core(plan, i), &plan->events);
	}
	for (size_t i = 0; !plan->pmu_count && i < COUNT_OF(software_events); i++)
		buffer_format(&plan->events, "%s%s", i ? "," : "", software_events[i]);
	return NULL;
}

void stalls_plan_free(struct stalls_plan *plan)
{
	for (size_t i = 0; i < plan->pmu_count; i++)
		packing_free(&plan->packings[i]);
	buffer_free(&plan->events);
}

static void add_software(struct stalls *stalls, const struct count *counts, uint64_t elapsed_ns)
{
	VEC_PUSH(&stalls->software, (struct software_count){ "elapsed", elapsed_ns, true, true });
	for (size_t i = 0; i < COUNT_OF(software_events); i++)
		VEC_PUSH(&stalls->software,
			 (struct software_count){ software_events[i], counts[i].value,
						  counts[i].state == COUNT_VALID, i == 0 });
	stalls_note(stalls, "Stalls cannot be measured here: " TAKT_NO_PMU
			    ". These are the kernel's software counts. To measure on another "
			    "machine, see --print-events.");
}

/* Returns the counts that follow those of `packing`. */
static const struct count *take_counts(struct stall_tree *tree, const struct packing *packing,
				       const struct count *count)
{
	for (size_t group = 0; group < packing->groups.count; group++) {
		const event_set *events = &packing->groups.items[group];
		for (size_t i = 0; i < events->count; i++, count++) {
			if (count->state != COUNT_VALID)
				continue;
			VEC_PUSH(&tree->counts, (struct stall_count){ events->items[i], group,
								      (double)count->value });
			if (count->running_ns < count->enabled_ns)
				tree->coverage =
					MIN(tree->coverage,
					    (double)count->running_ns / (double)count->enabled_ns);
		}
	}
	/* On a hybrid CPU, time on the other kind of core looks like multiplexing. */
	tree->is_multiplexed = tree->coverage < 1 && (!tree->pmu || packing->groups.count > 1);
	return count;
}

static void note_limits(struct stalls *stalls, const struct stall_tree *tree,
			const struct packing *packing)
{
	if (model_is_generic(tree->model))
		stalls_note(stalls, "takt has no model of this CPU, so it shows only what the "
				    "kernel's own events allow. If one fits, name it with --cpu.");
	if (tree->pmu && !tree->counts.count)
		stalls_note(stalls, "Nothing was counted on %s.", tree->pmu);
	else if (tree->pmu && !tree->is_multiplexed)
		stalls_note(stalls, "%s was counted for %.0f%% of the time.", tree->pmu,
			    100 * tree->coverage);
	else if (tree->counts.count && packing->groups.count > 1 &&
		 VEC_LAST(&tree->counts)->group + 1 < packing->groups.count)
		stalls_note(stalls,
			    "The events take turns in %zu groups, and some were never "
			    "counted. Measure for longer.",
			    packing->groups.count);
}

static void note_refusals(struct stalls *stalls, const struct count *first, const struct count *end)
{
	size_t refused = 0;
	for (const struct count *count = first; count < end; count++)
		refused += count->state == COUNT_UNSUPPORTED;
	if (refused)
		stalls_note(stalls,
			    "The kernel refused %zu of the %td events: this CPU lacks them, or "
			    "a hypervisor withholds them. See takt doctor.",
			    refused, end - first);
}

void stalls_from_counting(struct stalls *stalls, const struct stalls_plan *plan,
			  struct counting *counting)
{
	const struct takt_events *events = counting_events(counting);
	AUTO_FREE struct count *counts = xcalloc(events->count, sizeof(*counts));
	counting_total(counting, false, counts);
	if (!plan->pmu_count)
		add_software(stalls, counts, counting_elapsed_ns(counting));
	const struct count *next = counts;
	for (size_t i = 0; i < plan->pmu_count; i++) {
		const struct packing *packing = &plan->packings[i];
		struct stall_tree tree = { packing->model, kind_of_core(plan, i), plan->smt,
					   .coverage = 1 };
		next = take_counts(&tree, packing, next);
		note_limits(stalls, &tree, packing);
		VEC_PUSH(&stalls->trees, tree);
	}
	note_refusals(stalls, counts, next);
}
