#include "events/packing.h"

#include <inttypes.h>

#include "events/generic_model.h"

enum {
	EVENT_AND_UMASK = 0xffff
};

bool event_set_has(const event_set *set, const struct takt_model_event *event)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i] == event)
			return true;
	return false;
}

void event_set_add(event_set *set, const struct takt_model_event *event)
{
	if (!event_set_has(set, event))
		VEC_PUSH(set, event);
}

static const struct takt_model_event *first_of_kind(const struct takt_model *model,
						    enum takt_counter_kind kind)
{
	for (const struct takt_model_event *event = model->events; event->name; event++)
		if (event->kind == kind)
			return event;
	return NULL;
}

/* Of two variants of one fixed event, such as Intel's cycles and their AnyThread form, one fits. */
static bool takes_general_counter(const event_set *group, size_t index)
{
	const struct takt_model_event *event = group->items[index];
	for (size_t i = 0; event->kind == TAKT_COUNTER_FIXED && i < index; i++)
		if (group->items[i]->kind == TAKT_COUNTER_FIXED &&
		    !((group->items[i]->config ^ event->config) & EVENT_AND_UMASK))
			return true;
	return event->kind == TAKT_COUNTER_GENERAL;
}

/* Whether the events from `index` on that are tied to certain counters can each have one. */
static bool can_assign(const event_set *group, size_t index, uint32_t taken)
{
	if (index == group->count)
		return true;
	const struct takt_model_event *event = group->items[index];
	if (event->kind != TAKT_COUNTER_GENERAL || !event->counters)
		return can_assign(group, index + 1, taken);
	for (uint32_t left = event->counters & ~taken; left; left &= left - 1)
		if (can_assign(group, index + 1, taken | (left & -left)))
			return true;
	return false;
}

/*
 * The watchdog holds the fixed counter for cycles, which pushes a group's own cycles onto a general
 * counter, or else a general one. POWER's watchdog needs no counter.
 */
static bool loses_a_counter(const struct packing *packing, const event_set *group)
{
	if (!packing->has_watchdog || packing->model->cpus->vendor == TAKT_VENDOR_IBM)
		return false;
	for (size_t i = 0; i < group->count; i++)
		if (group->items[i]->kind == TAKT_COUNTER_FIXED)
			return true;
	return packing->model->cpus->vendor != TAKT_VENDOR_INTEL;
}

static bool fits(const struct packing *packing, const event_set *group)
{
	unsigned needed = loses_a_counter(packing, group);
	for (size_t i = 0; i < group->count; i++)
		needed += takes_general_counter(group, i);
	return needed <= packing->model->general_counters && can_assign(group, 0, 0);
}

static event_set joined(const struct takt_model *model, const event_set *a, const event_set *b)
{
	event_set both = { 0 };
	const struct takt_model_event *slots = first_of_kind(model, TAKT_COUNTER_SLOTS);
	for (size_t i = 0; slots && i < b->count; i++)
		if (b->items[i] == slots || b->items[i]->kind == TAKT_COUNTER_METRIC)
			event_set_add(&both, slots);
	for (size_t i = 0; i < a->count; i++)
		event_set_add(&both, a->items[i]);
	for (size_t i = 0; i < b->count; i++)
		event_set_add(&both, b->items[i]);
	return both;
}

/* Into the group that grows least, or else a new one. False if they are too many for that. */
static bool add_together(struct packing *packing, const event_set *wanted)
{
	event_set *best = NULL;
	size_t least = SIZE_MAX;
	VEC_FOR_EACH(group, &packing->groups) {
		event_set both = joined(packing->model, group, wanted);
		if (both.count - group->count < least && fits(packing, &both)) {
			least = both.count - group->count;
			best = group;
		}
		free(both.items);
	}
	event_set both = joined(packing->model, best ? best : &(event_set){ 0 }, wanted);
	if (best) {
		free(best->items);
		*best = both;
	} else if (wanted->count == 1 || fits(packing, &both)) {
		VEC_PUSH(&packing->groups, both);
	} else {
		free(both.items);
		return false;
	}
	return true;
}

void packing_add(struct packing *packing, const event_set *wanted)
{
	if (!wanted->count || add_together(packing, wanted))
		return;
	for (size_t i = 0; i < wanted->count; i++)
		add_together(packing, &(event_set){ &wanted->items[i], 1, 1 });
}

static void write_event(const struct takt_model *model, const struct takt_model_event *event,
			const char *pmu, struct buffer *out)
{
	if (model_is_generic(model) && pmu)
		buffer_format(out, "%s/%s/", pmu, event->alias);
	else if (model_is_generic(model))
		buffer_add_text(out, event->alias);
	else if (pmu)
		buffer_format(out, "%s/config=0x%" PRIx64 ",name=%s/", pmu, event->config,
			      event->name);
	else
		buffer_format(out, "r%04" PRIx64 "/name=%s/", event->config, event->name);
}

void packing_write(const struct packing *packing, const char *pmu, struct buffer *out)
{
	VEC_FOR_EACH(group, &packing->groups) {
		buffer_add_text(out, group == packing->groups.items ? "{" : ",{");
		for (size_t i = 0; i < group->count; i++) {
			write_event(packing->model, group->items[i], pmu, out);
			buffer_add_char(out, i + 1 < group->count ? ',' : '}');
		}
	}
}

void packing_free(struct packing *packing)
{
	VEC_FOR_EACH(group, &packing->groups)
		free(group->items);
	VEC_FREE(&packing->groups);
}
