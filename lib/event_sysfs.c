#include "lib/event_sysfs.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/event_model.h"
#include "lib/event_names.h"

static int add_on_pmu(struct takt_events *events, const struct takt_pmu *pmu,
		      const struct takt_terms *terms, const char *name, size_t first)
{
	int result = takt_events_add(events, (struct perf_event_attr){ 0 }, name);
	if (result)
		return result;
	struct takt_event *event = &events->items[events->count - 1];
	event->continues = events->count - 1 > first;
	result = takt_terms_apply(events, pmu, terms, event);
	events->count -= result != 0;
	return result;
}

static int fail_unknown_pmu(struct takt_events *events, const char *typed)
{
	if (strcasecmp(typed, "cpu") == 0)
		return takt_events_fail(events, ENOENT, TAKT_NEEDS_PMU, "cpu/.../");
	struct takt_guess guess = takt_guess_start(typed);
	takt_guess_generic(&guess);
	struct takt_names pmus = takt_pmu_names(events->sysfs);
	for (size_t i = 0; i < pmus.count; i++)
		takt_guess_consider(&guess, takt_names_at(&pmus, i));
	takt_names_free(&pmus);
	return takt_events_fail(events, ENOENT, "this machine has no PMU or event '%s'%s", typed,
				guess.hint);
}

static void show_pmu(struct takt_event *event, const char *name, const char *tail)
{
	char shown[TAKT_EVENT_NAME_SIZE];
	bool has_terms = strlen(tail) > 2;
	snprintf(shown, sizeof(shown), "%s/%s%s%s", event->pmu, name, has_terms ? "," : "/",
		 has_terms ? tail + 1 : "");
	if (!event->has_own_name)
		memcpy(event->name, shown, sizeof(shown));
}

/* Without a PMU, a name that one would know gives an event that says why it cannot count. */
static int add_without_pmu(struct takt_events *events, const char *name, const char *shown)
{
	struct takt_event found = { 0 };
	if (!takt_event_set_from_model(events, NULL, name, &found))
		return 0;
	int result = takt_events_add(events, found.attr, shown);
	if (!result)
		memcpy(events->items[events->count - 1].unsupported, found.unsupported,
		       sizeof(found.unsupported));
	return result;
}

/* Adds a portable or vendor event on each kind of core that knows it. It is the last term. */
static int add_core_event(struct takt_events *events, const struct takt_terms *terms,
			  const char *shown)
{
	const char *name = terms->items[terms->count - 1].name;
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	size_t count = takt_core_pmus(events->sysfs, cores);
	size_t first = events->count;
	int result = count ? 0 : add_without_pmu(events, name, shown);
	for (size_t i = 0; !result && i < count; i++) {
		struct takt_event trial = { 0 };
		if (takt_portable_spelling(name) ||
		    takt_event_set_from_model(events, &cores[i], name, &trial))
			result = add_on_pmu(events, &cores[i], terms, shown, first);
	}
	return result;
}

static void guess_from_model(struct takt_guess *guess)
{
	for (const struct takt_portable_name *known = takt_portable_names; known->name; known++)
		takt_guess_consider(guess, known->name);
	const struct takt_model *model = takt_running_model(NULL);
	for (const struct takt_model_event *own = model ? model->events : NULL; own && own->name;
	     own++)
		takt_guess_consider(guess, own->name);
}

/* A bare name stands for the event on each PMU that has it. */
static int add_sysfs_event(struct takt_events *events, const char *name, struct takt_terms *terms,
			   const char *tail)
{
	if (terms->count == TAKT_MAX_TERMS)
		return takt_events_fail(events, EINVAL, "%s has too many terms", name);
	terms->items[terms->count++] = (struct takt_term){ name, NULL };
	struct takt_guess guess = takt_guess_start(name);
	takt_guess_generic(&guess);
	struct takt_names pmus = { 0 };
	if (!takt_portable_spelling(name))
		pmus = takt_pmu_names(events->sysfs);
	char shown[TAKT_EVENT_NAME_SIZE];
	snprintf(shown, sizeof(shown), "%s%s", name, tail);
	size_t first = events->count;
	int result = 0;
	for (size_t i = 0; !result && i < pmus.count; i++) {
		const char *pmu_name = takt_names_at(&pmus, i);
		struct takt_names names = takt_pmu_files(events->sysfs, pmu_name, "events");
		struct takt_pmu pmu;
		if (takt_names_find(&names, name) && takt_pmu_load(events->sysfs, pmu_name, &pmu))
			result = add_on_pmu(events, &pmu, terms, shown, first);
		for (size_t j = 0; events->count == first && j < names.count; j++)
			takt_guess_consider(&guess, takt_names_at(&names, j));
		takt_names_free(&names);
	}
	takt_names_free(&pmus);
	if (!result && events->count == first)
		result = add_core_event(events, terms, shown);
	if (!result && events->count == first) {
		guess_from_model(&guess);
		return *tail ? fail_unknown_pmu(events, name)
			     : takt_events_fail(events, ENOENT, "unknown event '%s'%s", name,
						guess.hint[0] ? guess.hint : "\nSee: takt list");
	}
	for (size_t i = first; events->count > first + 1 && i < events->count; i++)
		show_pmu(&events->items[i], name, tail);
	return result;
}

/* `imc` stands for uncore_imc_0, uncore_imc_1 and so on, and `cpu` for each kind of core. */
static bool stands_for(const char *typed, const struct takt_pmu *pmu)
{
	if (strcasecmp(typed, "cpu") == 0)
		return pmu->is_core;
	const char *name = pmu->name;
	if (strncmp(name, "uncore_", 7) == 0 && strncasecmp(typed, "uncore", 6) != 0)
		name += 7;
	if (fnmatch(typed, name, FNM_CASEFOLD) == 0)
		return true;
	size_t length = strlen(typed);
	return strncasecmp(typed, name, length) == 0 && name[length] == '_' &&
	       !name[length + 1 + strspn(name + length + 1, "0123456789")];
}

/* `tail` is the terms as typed, with their slashes. Adds nothing if `typed` is no PMU. */
static int add_pmu_events(struct takt_events *events, const char *typed,
			  const struct takt_terms *terms, const char *tail)
{
	struct takt_names pmus = takt_pmu_names(events->sysfs);
	const char *exact = takt_names_find(&pmus, typed);
	size_t first = events->count;
	int result = 0;
	for (size_t i = 0; (!result || result == -ENOENT) && i < pmus.count; i++) {
		const char *pmu_name = takt_names_at(&pmus, i);
		struct takt_pmu pmu;
		if ((exact && exact != pmu_name) || !takt_pmu_load(events->sysfs, pmu_name, &pmu) ||
		    (!exact && !stands_for(typed, &pmu)))
			continue;
		char name[TAKT_PMU_NAME_SIZE + TAKT_EVENT_NAME_SIZE];
		snprintf(name, sizeof(name), "%s%s", pmu.name, tail);
		result = add_on_pmu(events, &pmu, terms, name, first);
	}
	takt_names_free(&pmus);
	/* Of several PMUs, some may lack the event. */
	return result == -ENOENT && events->count > first ? 0 : result;
}

int takt_events_add_from_sysfs(struct takt_events *events, const char *name,
			       struct takt_terms *terms, const char *tail)
{
	size_t first = events->count;
	int result = *tail ? add_pmu_events(events, name, terms, tail) : 0;
	bool lacks_pmu = *tail && events->count == first && strcasecmp(name, "cpu") == 0;
	for (size_t i = 0; lacks_pmu && !result && events->count == first && i < terms->count;
	     i++) {
		char shown[TAKT_EVENT_NAME_SIZE];
		snprintf(shown, sizeof(shown), "%s%s", name, tail);
		if (!terms->items[i].value)
			result = add_without_pmu(events, terms->items[i].name, shown);
	}
	if (result || events->count > first)
		return result;
	return add_sysfs_event(events, name, terms, tail);
}
