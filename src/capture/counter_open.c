#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/counter_set.h"
#include "capture/monotonic.h"
#include "capture/refusal.h"

enum {
	/* Attaching gives up on a pass without births only when both are spent. */
	ATTACH_PASSES = 8,
	ATTACH_MS = 2000,
	ANY_KIND = -1,
};

struct attachment {
	struct counter_set *set;
	struct target *target;
	struct opener opener;
	struct takt_pmu *pmus; /* for each event that names one */
	VEC(int) anchors;
	bool *is_refused; /* for each event */
};

/* Where a group is being opened. */
struct site {
	struct event_place at;
	uint32_t place;
	int kind; /* of core, for a task on a hybrid CPU */
};

static int first_cpu_of_kind(const struct attachment *attachment, int kind)
{
	VEC_FOR_EACH(cpu, &attachment->target->cpus)
		if (takt_pmu_has_cpu(&attachment->opener.cores[kind], (int)*cpu))
			return (int)*cpu;
	return -1;
}

static bool exists_at(const struct attachment *attachment, size_t index, struct site site)
{
	const struct takt_event *event = &attachment->set->events.items[index];
	if (event->attr.type == EVENT_TYPE_OWN || attachment->is_refused[index])
		return false;
	if (site.kind != ANY_KIND && event->pmu[0] && event->on_core_pmu)
		return strcmp(event->pmu, attachment->opener.cores[site.kind].name) == 0;
	return !event->pmu[0] || site.at.cpu < 0 ||
	       takt_pmu_has_cpu(&attachment->pmus[index], site.at.cpu);
}

static void configure(const struct target *target, struct takt_event *event, bool leads)
{
	struct perf_event_attr *attr = &event->attr;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->sample_period = attr->freq = attr->precise_ip = 0;
	attr->disabled = leads;
	attr->enable_on_exec = leads && target->kind == TARGET_PROGRAM;
	if (!event->names_inherit)
		attr->inherit = target->inherits;
	event->most_precise = false;
}

static int open_event(struct attachment *attachment, size_t index, struct site site)
{
	struct takt_event *event = &attachment->set->events.items[index];
	struct takt_event tried = *event;
	configure(attachment->target, &tried, site.at.group_fd < 0);
	if (site.kind != ANY_KIND && takt_event_is_for_any_core(event))
		tried.attr = opener_attr_for_cpu(&attachment->opener, tried.attr,
						 first_cpu_of_kind(attachment, site.kind));
	bool first = attachment->set->states[index] != COUNT_VALID;
	int fd = opener_open(&attachment->opener, &tried, site.at, first);
	if (fd >= 0) {
		tried.attr.type = event->attr.type;
		tried.attr.config = event->attr.config;
		*event = tried;
	}
	return fd;
}

/* An event that this machine or this user cannot have costs its own row, and no more. */
static struct error *refuse(struct attachment *attachment, size_t index, struct site site, int code)
{
	struct counter_set *set = attachment->set;
	const struct takt_event *event = &set->events.items[index];
	struct warnings *warnings = attachment->opener.warnings;
	bool needs_kernel = (code == EACCES || code == EPERM) && site.at.tid >= 0 &&
			    event->attr.type == PERF_TYPE_SOFTWARE &&
			    takt_event_only_in_kernel(&event->attr);
	if (set->states[index] == COUNT_VALID || !(needs_kernel || takt_refusal_is_lack(code)))
		return explain_open_failure(event, site.at.tid, code);
	attachment->is_refused[index] = true;
	set->states[index] = needs_kernel ? COUNT_NOT_COUNTED : COUNT_UNSUPPORTED;
	bool is_for_any_core = takt_event_is_for_any_core(event);
	if (needs_kernel)
		warn_of_user_space_only(warnings);
	else if (!attachment->opener.core_count && (is_for_any_core || event->unsupported[0]))
		warnings_add(warnings, TAKT_NO_PMU "; software events still count");
	else if (!is_for_any_core)
		warnings_add(warnings, "%s", takt_explain_refusal(event, site.at.tid, code).text);
	return NULL;
}

static int residence_of(const struct attachment *attachment, struct site site)
{
	if (site.kind == ANY_KIND)
		return NO_RESIDENCE;
	return (int)(site.place * attachment->opener.core_count) + site.kind;
}

/* The first member that opens leads. A task that ends meanwhile is no error. */
static struct error *open_group(struct attachment *attachment, size_t leader, size_t end,
				struct site site)
{
	struct counter_set *set = attachment->set;
	for (size_t i = leader; i < end; i++) {
		struct takt_event *event = &set->events.items[i];
		if (!exists_at(attachment, i, site))
			continue;
		struct site own = site;
		if (event->leader != leader)
			own.at.group_fd = -1;
		int fd = open_event(attachment, i, own);
		if (fd == -EINVAL && own.at.group_fd >= 0) {
			own.at.group_fd = -1;
			fd = open_event(attachment, i, own);
			event->leader = i;
			if (fd >= 0 && !event->is_weak)
				warnings_add(attachment->opener.warnings,
					     "%s does not fit its group, and is counted apart",
					     event->name);
		}
		if (fd == -ESRCH)
			return NULL;
		if (fd < 0 && takt_refusal_is_lack(-fd) && set->states[i] == COUNT_VALID &&
		    attachment->opener.core_count > 1)
			warnings_add(attachment->opener.warnings,
				     "%s leaves out a kind of core that lacks it", event->name);
		else if (fd < 0)
			TRY(refuse(attachment, i, site, -fd));
		if (fd < 0)
			continue;
		set->states[i] = COUNT_VALID;
		VEC_PUSH(&set->counters,
			 (struct counter){ fd, i, site.place, residence_of(attachment, site),
					   own.at.group_fd < 0 });
		if (site.at.group_fd < 0 && event->leader == leader)
			site.at.group_fd = fd;
	}
	return NULL;
}

static struct error *open_stays(struct attachment *attachment, struct site site)
{
	struct takt_event stay = { .attr = { .type = PERF_TYPE_SOFTWARE,
					     .size = sizeof(struct perf_event_attr),
					     .config = PERF_COUNT_SW_DUMMY,
					     .exclude_kernel = 1 },
				   .name = "dummy" };
	configure(attachment->target, &stay, true);
	int residence = residence_of(attachment, site);
	VEC_FOR_EACH(cpu, &attachment->target->cpus) {
		site.at.cpu = (int)*cpu;
		if (!takt_pmu_has_cpu(&attachment->opener.cores[site.kind], site.at.cpu))
			continue;
		int fd = opener_open(&attachment->opener, &stay, site.at, false);
		if (fd >= 0)
			VEC_PUSH(&attachment->set->stays,
				 (struct counter){ fd, .residence = residence, .leads = true });
		else if (fd != -ESRCH)
			return explain_open_failure(&stay, site.at.tid, -fd);
	}
	return NULL;
}

/* `asked` still has the groups as they were written. */
static struct error *open_place(struct attachment *attachment, const struct takt_events *asked,
				struct site site)
{
	int kinds = site.at.cpu < 0 ? (int)attachment->opener.core_count : 1;
	bool needs_stays = false;
	for (size_t leader = 0, end = 0; leader < asked->count; leader = end) {
		bool on_core = false;
		for (; end < asked->count && (end == leader || asked->items[end].leader == leader);
		     end++)
			on_core |= takt_event_is_for_any_core(&asked->items[end]) ||
				   asked->items[end].on_core_pmu;
		site.kind = ANY_KIND;
		if (!on_core || kinds < 2) {
			TRY(open_group(attachment, leader, end, site));
			continue;
		}
		needs_stays = true;
		for (site.kind = 0; site.kind < kinds; site.kind++)
			if (first_cpu_of_kind(attachment, site.kind) >= 0)
				TRY(open_group(attachment, leader, end, site));
	}
	for (site.kind = 0; needs_stays && site.kind < kinds; site.kind++)
		TRY(open_stays(attachment, site));
	return NULL;
}

static struct error *open_places(struct attachment *attachment, const struct takt_events *asked)
{
	const struct target *target = attachment->target;
	bool on_cpus = target->kind == TARGET_CPUS;
	for (uint32_t i = 0; i < (on_cpus ? target->cpus.count : target->tasks.count); i++) {
		struct event_place at = { on_cpus ? -1 : target->tasks.items[i].tid,
					  on_cpus ? (int)target->cpus.items[i] : -1, -1 };
		TRY(open_place(attachment, asked, (struct site){ at, i }));
	}
	return NULL;
}

static void close_descriptors(struct counter_set *set)
{
	while (set->counters.count)
		close(set->counters.items[--set->counters.count].fd);
	while (set->stays.count)
		close(set->stays.items[--set->stays.count].fd);
}

/* Closing the last counter of a tracepoint takes tens of milliseconds, so one of each is kept. */
static void hold_anchors(struct attachment *attachment)
{
	const struct counter_set *set = attachment->set;
	VEC_FOR_EACH(counter, &set->counters)
		if (counter->place == set->counters.items[0].place &&
		    set->events.items[counter->event].attr.type == PERF_TYPE_TRACEPOINT)
			VEC_PUSH(&attachment->anchors, fcntl(counter->fd, F_DUPFD_CLOEXEC, 0));
}

/*
 * A thread born during a pass may or may not have inherited the counters, and nothing tells which.
 * So the pass is done afresh until one sees no birth.
 */
static struct error *attach(struct attachment *attachment, const struct takt_events *asked)
{
	struct target *target = attachment->target;
	uint64_t deadline = monotonic_ms() + ATTACH_MS;
	for (int pass = 1;; pass++) {
		TRY(open_places(attachment, asked));
		size_t opened = target->tasks.count;
		if (!target_refresh(target))
			return NULL;
		if (pass >= ATTACH_PASSES && monotonic_ms() >= deadline) {
			attachment->set->may_lack_tasks = true;
			warnings_add(attachment->opener.warnings,
				     "the counts are incomplete: threads kept starting while takt "
				     "attached, "
				     "and up to %zu, with those that they start, may be missing\n"
				     "To miss none, start the program under takt.",
				     target->tasks.count - opened);
			return NULL;
		}
		if (pass == 1)
			hold_anchors(attachment);
		close_descriptors(attachment->set);
		target_refresh(target); /* closing is slow, and births meanwhile do no harm */
	}
}

struct error *counter_set_open(struct counter_set *set, const struct takt_events *events,
			       struct target *target, struct warnings *warnings)
{
	set->events.count = events->count;
	set->events.items = xcalloc(events->count, sizeof(*events->items));
	set->states = xcalloc(events->count, sizeof(*set->states));
	AUTO_FREE struct takt_pmu *pmus = xcalloc(events->count, sizeof(*pmus));
	AUTO_FREE bool *is_refused = xcalloc(events->count, sizeof(bool));
	for (size_t i = 0; i < events->count; i++) {
		const struct takt_event *event = &events->items[i];
		set->events.items[i] = *event;
		set->states[i] = COUNT_NOT_COUNTED;
		if (event->has_cpumask && target->kind != TARGET_CPUS)
			return explain_open_failure(event, 0, EINVAL);
		if (event->pmu[0] && !takt_pmu_load(events->sysfs, event->pmu, &pmus[i])) {
			set->states[i] = COUNT_UNSUPPORTED;
			is_refused[i] = true;
		}
	}
	struct attachment attachment = { set, target, .pmus = pmus, .is_refused = is_refused };
	opener_init(&attachment.opener, events->sysfs, warnings);
	struct error *error = attach(&attachment, events);
	VEC_FOR_EACH(anchor, &attachment.anchors)
		close_descriptor_at(anchor);
	VEC_FREE(&attachment.anchors);
	set->residence_count = target->tasks.count * attachment.opener.core_count;
	return error;
}

void counter_set_close(struct counter_set *set)
{
	close_descriptors(set);
	VEC_FREE(&set->counters);
	VEC_FREE(&set->stays);
	takt_events_free(&set->events);
	free(set->states);
}
