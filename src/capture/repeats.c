#include "capture/repeats.h"

#include "base/cursor.h"

void repeats_init(struct repeats *repeats, const struct sampler *sampler)
{
	for (uint32_t i = 0; i < sampler->descriptors.count; i++) {
		const struct descriptor *descriptor = &sampler->descriptors.items[i];
		map_put(&repeats->descriptor_of_id, descriptor->id, i);
		map_put(&repeats->slot_of_id, descriptor->id,
			descriptor->ring * sampler->events.count + descriptor->event);
	}
}

static bool is_believed(struct repeats *repeats, uint32_t tid, uint64_t id)
{
	uint32_t descriptor = map_get(&repeats->descriptor_of_id, id);
	/* A task at the very end of its exit no longer has an id. */
	if (descriptor == MAP_ABSENT || tid == UINT32_MAX)
		return true;
	if (map_get(&repeats->life_of_tid, tid) == MAP_ABSENT)
		map_put(&repeats->life_of_tid, tid, repeats->lives++);
	uint64_t key =
		pair_key(map_get(&repeats->life_of_tid, tid), map_get(&repeats->slot_of_id, id));
	if (map_get(&repeats->believed, key) == MAP_ABSENT)
		map_put(&repeats->believed, key, descriptor);
	return map_get(&repeats->believed, key) == descriptor;
}

static bool is_wanted(struct repeats *repeats, uint64_t sample_type, const char *record)
{
	const struct perf_event_header *header = (const void *)record;
	const char *body = record + sizeof(*header);
	const char *end = record + header->size;
	if (header->type == PERF_RECORD_LOST || header->type == PERF_RECORD_LOST_SAMPLES)
		return true;
	if (header->type == PERF_RECORD_SAMPLE) /* id, ip, pid, tid */
		return is_believed(repeats, load_u32(body + 20), load_u64(body));
	/* The others end with pid, tid, time, perhaps the CPU, and id. */
	const char *tid = end - (sample_type & PERF_SAMPLE_CPU ? 28 : 20);
	if (!is_believed(repeats, load_u32(tid), load_u64(end - 8)))
		return false;
	if (header->type == PERF_RECORD_FORK) /* pid, ppid, tid */
		map_put(&repeats->life_of_tid, load_u32(body + 8), repeats->lives++);
	return true;
}

void repeats_remove(struct repeats *repeats, uint64_t sample_type, struct buffer *records)
{
	size_t kept = 0;
	for (size_t at = 0, size; at < records->size; at += size) {
		const char *record = records->data + at;
		size = load_u16(record + offsetof(struct perf_event_header, size));
		if (is_wanted(repeats, sample_type, record)) {
			memmove(records->data + kept, record, size);
			kept += size;
		}
	}
	repeats->has_removed |= kept < records->size;
	records->size = kept;
}

void repeats_free(struct repeats *repeats)
{
	map_free(&repeats->slot_of_id);
	map_free(&repeats->descriptor_of_id);
	map_free(&repeats->life_of_tid);
	map_free(&repeats->believed);
}
