#include "events/vendor.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Keeps out libpfm4's own copy of <linux/perf_event.h>. */
#define __PERFMON_PERF_EVENT_H__ /* NOLINT */
#include <perfmon/pfmlib_perf_event.h>

#include "base/memory.h"

struct pfm {
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_get_pmu_info) *get_pmu_info;
	__typeof__(pfm_get_event_next) *get_event_next;
	__typeof__(pfm_get_event_info) *get_event_info;
	__typeof__(pfm_get_event_attr_info) *get_event_attr_info;
	__typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
};

#define BIND(name) (pfm->name = (__typeof__(pfm->name))dlsym(library, "pfm_" #name))

/* The library stays loaded, and does its set-up once. */
static bool load(struct pfm *pfm)
{
	void *library = dlopen("libpfm.so.4", RTLD_LAZY);
	return library && BIND(initialize) && BIND(get_pmu_info) && BIND(get_event_next) &&
	       BIND(get_event_info) && BIND(get_event_attr_info) && BIND(get_os_event_encoding);
}

static bool start(const struct pfm *pfm)
{
	/* libpfm4 would believe the CPU that $TAKT_CPU_ID corrects. */
	if (getenv("TAKT_CPU_ID") && !getenv("LIBPFM_FORCE_PMU"))
		return false;
	return pfm->initialize() == PFM_SUCCESS;
}

static bool get_core_pmu(const struct pfm *pfm, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return pfm->get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

static bool get_event(const struct pfm *pfm, int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return pfm->get_event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS;
}

static bool get_umask(const struct pfm *pfm, const pfm_event_info_t *event, int index,
		      pfm_event_attr_info_t *umask)
{
	*umask = (pfm_event_attr_info_t){ .size = sizeof(*umask) };
	return pfm->get_event_attr_info(event->idx, index, PFM_OS_NONE, umask) == PFM_SUCCESS &&
	       umask->type == PFM_ATTR_UMASK;
}

/* A last word that is neither is one of perf's modifiers, which libpfm4 reads differently. */
static bool ends_in_umask_or_value(const struct pfm *pfm, const pfm_event_info_t *event,
				   const char *name)
{
	const char *colon = strrchr(name, ':');
	if (!colon || (colon > name && colon[-1] == ':') || strpbrk(colon, "=."))
		return true;
	pfm_event_attr_info_t umask;
	for (int i = 0; i < event->nattrs; i++)
		if (get_umask(pfm, event, i, &umask) && strcasecmp(umask.name, colon + 1) == 0)
			return true;
	return false;
}

bool vendor_find_event(const char *name, struct perf_event_attr *attr)
{
	struct pfm pfm;
	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	pfm_perf_encode_arg_t request = { .attr = attr, .size = sizeof(request) };
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;
	return load(&pfm) && start(&pfm) &&
	       pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) ==
		       PFM_SUCCESS &&
	       !attr->exclude_user && !attr->exclude_kernel && /* only the codes are passed on */
	       get_event(&pfm, request.idx, &event) && get_core_pmu(&pfm, event.pmu, &pmu) &&
	       ends_in_umask_or_value(&pfm, &event, name);
}

static void visit_event(const struct pfm *pfm, const pfm_event_info_t *event, vendor_visitor *visit,
			void *context)
{
	bool has_umasks = false;
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t umask;
		if (!get_umask(pfm, event, i, &umask))
			continue;
		has_umasks = true;
		AUTO_FREE char *name = xasprintf("%s.%s", event->name, umask.name);
		AUTO_FREE char *description =
			xasprintf("%s%s %s", event->desc,
				  *event->desc && strchr(event->desc, '\0')[-1] == '.' ? "" : ":",
				  umask.desc);
		visit(context, name, description);
	}
	if (!has_umasks)
		visit(context, event->name, event->desc);
}

bool vendor_visit_events(vendor_visitor *visit, void *context)
{
	struct pfm pfm;
	if (!load(&pfm))
		return false;
	if (!start(&pfm))
		return true;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu;
		pfm_event_info_t event;
		if (!get_core_pmu(&pfm, id, &pmu))
			continue;
		for (int i = pmu.first_event; i != -1; i = pfm.get_event_next(i))
			if (get_event(&pfm, i, &event))
				visit_event(&pfm, &event, visit, context);
	}
	return true;
}
