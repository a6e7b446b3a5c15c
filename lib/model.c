#include "lib/model.h"

#include <string.h>
#include <strings.h>

#include "lib/pmu.h"

static bool lists_name(const char *list, const char *name)
{
	for (size_t length; list && *list; list += length + (list[length] == ',')) {
		length = strcspn(list, ",");
		if (length == strlen(name) && strncasecmp(list, name, length) == 0)
			return true;
	}
	return false;
}

const struct takt_model *takt_model_named(const char *name)
{
	for (const struct takt_model *const *model = takt_models; *model; model++)
		if (lists_name((*model)->name, name) || lists_name((*model)->aliases, name))
			return *model;
	return NULL;
}

static bool in_range(struct takt_cpu_id id, const struct takt_cpu_range *range)
{
	return id.vendor == range->vendor && id.family == range->family &&
	       id.model >= range->first_model && id.model <= range->last_model &&
	       id.revision >= range->first_revision &&
	       (!range->end_revision || id.revision < range->end_revision);
}

const struct takt_model *takt_model_of(struct takt_cpu_id id, const char *pmu)
{
	/* A hybrid part with only its large cores, or in a guest, has a plain "cpu". */
	if (!pmu || strcmp(pmu, "cpu") == 0)
		pmu = "cpu_core";
	for (const struct takt_model *const *model = takt_models; *model; model++)
		for (const struct takt_cpu_range *range = (*model)->cpus; range->vendor; range++)
			if (in_range(id, range) &&
			    (!(*model)->pmu || strcmp((*model)->pmu, pmu) == 0))
				return *model;
	return NULL;
}

const struct takt_model *takt_running_model(const struct takt_pmu *pmu)
{
	return takt_model_of(takt_running_cpu(pmu), pmu ? pmu->name : NULL);
}

const struct takt_model_event *takt_model_event_named(const struct takt_model *model,
						      const char *name)
{
	for (const struct takt_model_event *event = model->events; event->name; event++)
		if (strcasecmp(event->name, name) == 0 ||
		    (event->alias && strcasecmp(event->alias, name) == 0))
			return event;
	return NULL;
}
