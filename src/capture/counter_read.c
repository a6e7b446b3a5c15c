#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/counter_set.h"
#include "lib/event_traits.h"

static void tell_leaders(const struct counter *counters, size_t count, unsigned long request)
{
	for (size_t i = 0; i < count; i++)
		if (counters[i].leads)
			ioctl(counters[i].fd, request, 0);
}

/* The stays lie within the counters' time, so that no gap between the two looks multiplexed. */
void counter_set_enable(const struct counter_set *set)
{
	tell_leaders(set->counters.items, set->counters.count, PERF_EVENT_IOC_ENABLE);
	tell_leaders(set->stays.items, set->stays.count, PERF_EVENT_IOC_ENABLE);
}

void counter_set_disable(const struct counter_set *set)
{
	tell_leaders(set->stays.items, set->stays.count, PERF_EVENT_IOC_DISABLE);
	tell_leaders(set->counters.items, set->counters.count, PERF_EVENT_IOC_DISABLE);
}

static void read_counter(struct counter *counter)
{
	struct reading reading;
	/* A pinned event that lost its place gives nothing, and so counts as never having run. */
	if (read(counter->fd, &reading, sizeof(reading)) == sizeof(reading))
		counter->now = reading;
}

void counter_set_read(struct counter_set *set)
{
	VEC_FOR_EACH(stay, &set->stays)
		read_counter(stay);
	VEC_FOR_EACH(counter, &set->counters)
		read_counter(counter);
}

static struct reading take(struct counter *counter, bool is_step)
{
	struct reading now = counter->now;
	if (!is_step)
		return now;
	struct reading before = counter->before;
	counter->before = now;
	return (struct reading){ now.raw - MIN(before.raw, now.raw),
				 now.enabled_ns - MIN(before.enabled_ns, now.enabled_ns),
				 now.running_ns - MIN(before.running_ns, now.running_ns) };
}

static uint64_t scale(uint64_t value, uint64_t whole, uint64_t part)
{
	unsigned __int128 scaled = ((unsigned __int128)value * whole + part / 2) / part;
	return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

/* Each place is scaled by its own times, and those that ran stand in for those that never did. */
void counter_set_sum(struct counter_set *set, bool is_step, size_t places, struct count *out)
{
	size_t total = set->events.count * places;
	AUTO_FREE uint64_t *covered_ns = xcalloc(total, sizeof(uint64_t));
	AUTO_FREE uint64_t *resident_ns = xcalloc(set->residence_count + 1, sizeof(uint64_t));
	memset(out, 0, total * sizeof(*out));
	VEC_FOR_EACH(stay, &set->stays)
		resident_ns[stay->residence] += take(stay, is_step).running_ns;
	VEC_FOR_EACH(counter, &set->counters) {
		struct reading part = take(counter, is_step);
		if (counter->residence != NO_RESIDENCE)
			part.enabled_ns = MIN(part.enabled_ns, resident_ns[counter->residence]);
		part.enabled_ns = MAX(part.enabled_ns, part.running_ns);
		size_t at = counter->event * places + (places > 1 ? counter->place : 0);
		out[at].enabled_ns += part.enabled_ns;
		if (!part.running_ns)
			continue;
		out[at].raw += part.raw;
		out[at].running_ns += part.running_ns;
		out[at].value += scale(part.raw, part.enabled_ns, part.running_ns);
		covered_ns[at] += part.enabled_ns;
	}
	for (size_t at = 0; at < total; at++) {
		const struct perf_event_attr *attr = &set->events.items[at / places].attr;
		bool is_blind = attr->exclude_kernel && takt_event_only_in_kernel(attr);
		out[at].is_incomplete =
			set->may_lack_tasks && set->states[at / places] == COUNT_VALID;
		if (set->states[at / places] != COUNT_VALID)
			out[at].state = set->states[at / places];
		else if (!covered_ns[at] || (is_blind && !out[at].raw))
			out[at].state = COUNT_NOT_COUNTED;
		else
			out[at].value = scale(out[at].value, out[at].enabled_ns, covered_ns[at]);
	}
}
