#include "events/counter_csv.h"
#include "fuzz.h"
#include "lib/events.h"

void fuzz_counter_csv(struct input input)
{
	AUTO(counter_csv_free) struct counter_csv csv;
	if (!succeeds(counter_csv_parse(&csv, (const char *)input.bytes, input.size)))
		return;
	VEC_FOR_EACH(count, &csv.counts) {
		touch_text(count->name);
		touch_text(count->pmu);
		touch_text(count->modifiers);
		touch_text(count->unit);
	}
}

void fuzz_events(struct input input)
{
	AUTO_FREE char *text = xstrndup((const char *)input.bytes, input.size);
	AUTO(takt_events_free) struct takt_events events = { .sysfs = "sys" };
	if (takt_events_parse(&events, text) != 0)
		REQUIRE(events.error[0] && !events.count);
	for (size_t i = 0; i < events.count; i++) {
		const struct takt_event *event = &events.items[i];
		REQUIRE(event->leader <= i && memchr(event->name, 0, sizeof(event->name)));
		REQUIRE(event->typed_at + event->typed_length <= strlen(text));
	}
}
