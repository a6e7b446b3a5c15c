#include "capture/stack_samples.h"

#include "capture/refusal.h"
#include "perfdata/writer_records.h"

enum {
	WORD = sizeof(uint64_t),
	KERNEL_MAX_STACK = 127
};

bool is_unwound_live(const struct perf_event_attr *attr)
{
	return (attr->sample_type & PERF_SAMPLE_STACK_USER) && !attr->exclude_callchain_user;
}

struct perf_event_attr stored_attr(struct perf_event_attr attr)
{
	if (!is_unwound_live(&attr))
		return attr;
	attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = attr.sample_stack_user = 0;
	/* No chain is this long, so readers take none for cut off just because of its length. */
	attr.sample_max_stack = UINT16_MAX;
	return attr;
}

void stack_events_init(struct stack_events *events, const struct sampler *sampler)
{
	uint64_t most = takt_kernel_setting("perf_event_max_stack", KERNEL_MAX_STACK);
	*events = (struct stack_events){ xcalloc(sampler->events.count, sizeof(*events->items)) };
	for (size_t i = 0; i < sampler->events.count; i++) {
		const struct perf_event_attr *attr = &sampler->events.items[i].attr;
		struct perf_event_attr stored = stored_attr(*attr);
		events->items[i] = (struct stack_event){ { *attr },
							 sample_offsets_of(&stored).rest,
							 attr->sample_max_stack ?: most };
	}
	if (sampler->events.count > 1)
		VEC_FOR_EACH(descriptor, &sampler->descriptors)
			map_put(&events->index_of_id, descriptor->id, descriptor->event);
}

void stack_events_free(struct stack_events *events)
{
	free(events->items);
	map_free(&events->index_of_id);
}

const struct stack_event *stack_event_of(const struct stack_events *events, const uint8_t *record)
{
	if (record_header(record).type != PERF_RECORD_SAMPLE)
		return NULL;
	uint32_t index = events->index_of_id.count
				 ? map_get(&events->index_of_id, load_u64(record + WORD))
				 : 0;
	return index != MAP_ABSENT && is_unwound_live(&events->items[index].event.attr)
		       ? &events->items[index]
		       : NULL;
}

/* Where the size of the stack copy stands, in the sample at `start`. */
static uint64_t find_stack(const struct stack_event *event, const struct ring *ring, uint64_t start)
{
	const struct perf_event_attr *attr = &event->event.attr;
	uint64_t at = start + event->chain_offset;
	at += WORD * (1 + load_u64(ring_at(ring, at)));
	if (attr->sample_type & PERF_SAMPLE_RAW)
		at += sizeof(uint32_t) + load_u32(ring_at(ring, at));
	uint64_t registers =
		load_u64(ring_at(ring, at)) ? __builtin_popcountll(attr->sample_regs_user) : 0;
	return at + WORD * (1 + registers);
}

static void copy_trimmed(const struct stack_event *event, const struct ring *ring, uint64_t start,
			 size_t size, struct buffer *out)
{
	uint64_t stack = find_stack(event, ring, start);
	uint64_t room = load_u64(ring_at(ring, stack));
	uint64_t filled = room ? load_u64(ring_at(ring, start + size - WORD)) : 0;
	filled = MIN(filled, room) / WORD * WORD;
	size_t record = out->size;
	ring_copy(ring, start, stack - start, out);
	put_u64(out, filled);
	ring_copy(ring, stack + WORD, filled, out);
	if (filled)
		put_u64(out, filled);
	put_record_end(out, record);
}

void take_trimmed(const struct stack_events *events, struct ring *ring, struct buffer *out)
{
	uint64_t head = ring_head(ring);
	for (uint64_t at = ring->control->data_tail; at != head;) {
		/* The header and the id may lie on either side of the ring's end. */
		const uint64_t first_words[] = { load_u64(ring_at(ring, at)),
						 load_u64(ring_at(ring, at + WORD)) };
		size_t size = record_header((const uint8_t *)first_words).size;
		const struct stack_event *event =
			stack_event_of(events, (const uint8_t *)first_words);
		if (event)
			copy_trimmed(event, ring, at, size, out);
		else
			ring_copy(ring, at, size, out);
		at += size;
	}
	ring_release(ring, head);
}

struct chain_writer {
	struct buffer *out;
	uint64_t frames_left;
	size_t end; /* of the room in the record */
	bool was_cut;
};

static void put_chain(struct chain_writer *writer, struct words chain, bool stops_at_user)
{
	for (uint64_t at = 0; at < chain.count && !writer->was_cut; at++) {
		uint64_t word = word_at(chain, at);
		if (stops_at_user && word == (uint64_t)PERF_CONTEXT_USER)
			return;
		writer->was_cut = !writer->frames_left || writer->out->size >= writer->end;
		if (!writer->was_cut) {
			put_u64(writer->out, word);
			writer->frames_left -= word < (uint64_t)PERF_CONTEXT_MAX;
		}
	}
}

void put_plain_sample(struct buffer *out, const struct stack_event *event, const uint8_t *record,
		      const struct sample *sample, struct words user, bool is_whole)
{
	size_t raw_size = sample->raw ? sizeof(uint32_t) + sample->raw_size : 0;
	size_t start = out->size;
	buffer_add(out, record, event->chain_offset + WORD);
	size_t chain = out->size;
	struct chain_writer writer = { out, event->most_frames,
				       start + UINT16_MAX - raw_size - 2 * (size_t)WORD };
	put_chain(&writer, sample->callchain, can_unwind(sample));
	bool is_short = !writer.frames_left;
	if (can_unwind(sample)) {
		if (!event->event.attr.sample_max_stack)
			writer.frames_left = UINT64_MAX;
		put_chain(&writer, user, false);
		is_short |= !is_whole;
	}
	if (is_short || writer.was_cut)
		put_u64(out, (uint64_t)PERF_CONTEXT_USER);
	uint64_t count = (out->size - chain) / WORD;
	memcpy(out->data + chain - WORD, &count, WORD);
	if (sample->raw)
		buffer_add(out, sample->raw - sizeof(uint32_t), raw_size);
	put_record_end(out, start);
}
