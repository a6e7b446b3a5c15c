/* The recording's list of events. */
#include "perfdata/loader.h"

/* Where a sample record holds its id, or 0. */
static unsigned id_offset_of(uint64_t type)
{
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	if (type & PERF_SAMPLE_IDENTIFIER)
		return sizeof(struct perf_event_header);
	return type & PERF_SAMPLE_ID
		       ? sizeof(struct perf_event_header) + 8 * __builtin_popcountll(type & before)
		       : 0;
}

static struct error *check_samples_can_be_told_apart(struct recording *recording)
{
	if (recording->events.count < 2)
		return NULL;
	unsigned offset = id_offset_of(recording->events.items[0].attr.sample_type);
	if (!offset || offset != id_offset_of(VEC_LAST(&recording->events)->attr.sample_type))
		return error_new(
			"it has several events, and its samples do not say which they belong to");
	if (recording->totals.samples && !recording->index->id_offset)
		return error_new("an event is defined after the first samples");
	recording->index->id_offset = offset;
	return NULL;
}

struct error *load_event(struct loader *loader, struct cursor attr, struct cursor ids)
{
	struct recording *recording = loader->recording;
	uint32_t index = (uint32_t)recording->events.count;
	if (index == MAX_EVENTS)
		return error_new("it has more than %d events, which is takt's limit", MAX_EVENTS);
	if (cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
		return error_new("the description of event %u is damaged", index + 1);

	struct event event = { .index = index, .leader = index };
	memcpy(&event.attr, attr.at, MIN(cursor_left(&attr), sizeof(event.attr)));
	event.offsets = sample_offsets_of(&event.attr);
	VEC_PUSH(&recording->events, event);
	VEC_PUSH(&loader->cycle_rates, NULL);
	name_event(loader, index, "");
	TRY(check_samples_can_be_told_apart(recording));
	recording->events.items[index].id_count = cursor_left(&ids) / 8;
	while (cursor_left(&ids) >= 8)
		index_add_id(recording->index, cursor_u64(&ids), index);
	return NULL;
}

void name_event(struct loader *loader, size_t index, const char *name)
{
	struct event *event = &loader->recording->events.items[index];
	if (*name)
		event->name = intern_string(&loader->recording->strings, name);
	if (event_is_cycles(event) && !loader->cycle_rates.items[index])
		loader->cycle_rates.items[index] = xcalloc(1, sizeof(struct cycle_rate));
}

void name_tracepoint(struct loader *loader, uint64_t config, struct cursor name)
{
	AUTO_FREE char *text = xstrndup((const char *)name.at, cursor_left(&name));
	VEC_FOR_EACH(event, &loader->recording->events)
		if (!event->name && event->attr.type == PERF_TYPE_TRACEPOINT &&
		    event->attr.config == config)
			name_event(loader, event->index, text);
}

struct error *finish_events(struct loader *loader)
{
	struct recording *recording = loader->recording;
	if (!recording->events.count)
		return error_hint(error_new("it ends before it describes any event"),
				  "The recorder probably failed at its start. Record again.");
	recording->index->is_timed = true;
	VEC_FOR_EACH(event, &recording->events) {
		if (!event->name) {
			AUTO_FREE char *name = event_default_name(&event->attr);
			name_event(loader, event->index, name);
		}
		if (!(event->attr.sample_type & PERF_SAMPLE_TIME) || !event->attr.sample_id_all)
			recording->index->is_timed = false;
		const struct cycle_rate *rate = loader->cycle_rates.items[event->index];
		if (rate && event->total_count && event->running_ns)
			event->cycles_per_ns =
				(double)event->total_count / (double)event->running_ns;
		else if (rate)
			event->cycles_per_ns = cycle_rate_estimate(rate);
	}
	return NULL;
}
