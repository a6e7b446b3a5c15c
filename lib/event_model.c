#include "lib/event_model.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/event_names.h"

const struct takt_portable_name takt_portable_names[] = {
	{ "stalled-cycles-frontend", "Stalls because the front end supplied no work" },
	{ "stalled-cycles-backend", "Stalls because the back end could take no work" },
	{ "stalled-cycles-load-store", "Stalls on loads and stores" },
	{ "stalled-cycles-fixed-point", "Stalls on integer arithmetic" },
	{ "stalled-cycles-instruction-fetch", "Stalls on fetching instructions" },
	{ "stalled-cycles-branch", "Stalls on branches" },
	{ 0 },
};

const struct takt_portable_event *takt_model_portable(const struct takt_model *model,
						      const char *name)
{
	for (const struct takt_portable_event *row = model ? model->portable : NULL;
	     row && row->name; row++)
		if (strcasecmp(row->name, name) == 0)
			return row;
	return NULL;
}

const char *takt_portable_spelling(const char *typed)
{
	for (const struct takt_named_event *known = takt_named_events; known->name; known++)
		if (known->alias && strcasecmp(typed, known->alias) == 0)
			typed = known->name;
	for (const struct takt_portable_name *known = takt_portable_names; known->name; known++)
		if (strcasecmp(typed, known->name) == 0)
			return known->name;
	for (const struct takt_model *const *model = takt_models; *model; model++) {
		const struct takt_portable_event *row = takt_model_portable(*model, typed);
		if (row)
			return row->name;
	}
	return NULL;
}

__attribute__((format(printf, 2, 3))) static void set_unsupported(struct takt_event *event,
								  const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(event->unsupported, sizeof(event->unsupported), format, arguments);
	va_end(arguments);
	event->attr.type = TAKT_TYPE_UNSUPPORTED;
}

void takt_event_set_portable(struct takt_event *event, const struct takt_model *model,
			     const char *name)
{
	const struct takt_portable_event *row = takt_model_portable(model, name);
	const struct takt_model_event *own =
		row && row->event ? takt_model_event_named(model, row->event) : NULL;
	const char *note = row && row->note ? row->note : "";
	if (own)
		event->attr.config = own->config;
	else if (!model)
		set_unsupported(event,
				"takt does not know this CPU, and the kernel does not name %s\n"
				"See what it has: takt list stall",
				name);
	else if (row && row->nearest)
		set_unsupported(event, "%s has no equivalent of %s\nThe nearest is %s. %s",
				model->title, name, row->nearest, note);
	else
		set_unsupported(event, "%s has no equivalent of %s, and nothing near it\n%s",
				model->title, name,
				*note ? note : "See what it has: takt list stall");
}

/* Such a code would open as an ordinary event, and count nothing. */
static bool is_withheld(const struct takt_events *events, const struct takt_pmu *pmu,
			const struct takt_model_event *own)
{
	return own->kind == TAKT_COUNTER_METRIC && own->alias &&
	       !takt_pmu_publishes(events->sysfs, pmu->name, own->alias);
}

static bool set_from_hook(const struct takt_events *events, const struct takt_pmu *pmu,
			  const char *name, struct takt_event *event)
{
	struct perf_event_attr found = { 0 };
	if (!events->find_vendor_event || !events->find_vendor_event(name, &found))
		return false;
	/* A code for one kind of core means something else on another. */
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	if (pmu && found.type != pmu->type &&
	    (found.type != PERF_TYPE_RAW || takt_core_pmus(events->sysfs, cores) > 1))
		return false;
	event->attr.config = found.config;
	event->attr.config1 = found.config1;
	event->attr.config2 = found.config2;
	return true;
}

bool takt_event_set_from_model(const struct takt_events *events, const struct takt_pmu *pmu,
			       const char *name, struct takt_event *event)
{
	struct perf_event_attr generic;
	bool is_generic = takt_event_lookup(name, &generic);
	const char *portable = takt_portable_spelling(name);
	if (is_generic && !portable)
		return false;
	const struct takt_model *model = takt_running_model(pmu);
	if (is_generic && pmu && !takt_model_portable(model, portable))
		return false;
	char dotted[TAKT_EVENT_NAME_SIZE];
	snprintf(dotted, sizeof(dotted), "%s", name);
	for (char *colon; (colon = strchr(dotted, ':'));)
		*colon = '.';
	const struct takt_model_event *own = model ? takt_model_event_named(model, dotted) : NULL;
	if (!portable && !own && !set_from_hook(events, pmu, name, event))
		return false;
	if (!pmu)
		set_unsupported(event, TAKT_NEEDS_PMU, name);
	else if (portable)
		takt_event_set_portable(event, model, portable);
	else if (own && is_withheld(events, pmu, own))
		set_unsupported(event, "the kernel does not offer %s; a hypervisor may withhold it",
				name);
	else if (own)
		event->attr.config = own->config;
	return true;
}
