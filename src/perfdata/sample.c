#include "perfdata/sample.h"

enum {
	/* Newer than some kernel headers. */
	FORMAT_LOST = 1 << 4,
	BRANCH_COUNTERS = 1 << 19,

	TRAILER_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,

	/* What nearly all samples consist of. */
	USUAL_FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
		       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
		       PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW,
};

static inline struct words take_words(struct cursor *in, uint64_t count, unsigned words_each)
{
	const uint8_t *bytes = cursor_take_array(in, count, 8 * (uint64_t)words_each);
	return (struct words){ bytes, bytes ? count * words_each : 0 };
}

static unsigned time_words(uint64_t format)
{
	return !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

static unsigned words_per_counter(uint64_t format)
{
	return 1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST);
}

static inline struct words take_counters(struct cursor *in, uint64_t format)
{
	const uint8_t *start = in->at;
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;
	take_words(in, time_words(format), 1);
	take_words(in, count, words_per_counter(format));
	return (struct words){ start, (uint64_t)(in->at - start) / 8 };
}

static struct words take_registers(struct cursor *in, uint64_t mask, uint64_t *abi)
{
	*abi = cursor_u64(in);
	return take_words(in, *abi ? __builtin_popcountll(mask) : 0, 1);
}

static void parse_branches(struct cursor *in, uint64_t type, struct sample *out)
{
	uint64_t count = cursor_u64(in);
	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(in);
	out->branches = take_words(in, count, 3);
	if (type & BRANCH_COUNTERS)
		take_words(in, count, 1);
}

static void parse_user_stack(struct cursor *in, struct sample *out)
{
	uint64_t size = cursor_u64(in);
	if (!size)
		return;
	out->user_stack = cursor_take(in, size);
	uint64_t filled = cursor_u64(in);
	out->user_stack_size = MIN(filled, size);
}

/* Takes the cursor by value, so that the usual fields can keep theirs in registers. */
static __attribute__((noinline)) bool
parse_rare_fields(struct cursor in, const struct perf_event_attr *attr, struct sample *out)
{
	uint64_t type = attr->sample_type;
	uint64_t abi;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(&in, attr->branch_sample_type, out);
	if (type & PERF_SAMPLE_REGS_USER)
		out->user_registers = take_registers(&in, attr->sample_regs_user, &out->user_abi);
	if (type & PERF_SAMPLE_STACK_USER)
		parse_user_stack(&in, out);
	if (type & PERF_SAMPLE_WEIGHT)
		out->weight = cursor_u64(&in);
	else if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		out->weight = (uint32_t)cursor_u64(&in);
	if (type & PERF_SAMPLE_DATA_SRC)
		out->data_source = cursor_u64(&in);
	if (type & PERF_SAMPLE_TRANSACTION)
		cursor_u64(&in);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(&in, attr->sample_regs_intr, &abi);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		out->physical_address = cursor_u64(&in);
	/* Cgroup, page sizes and AUX data follow, and nothing here reads them. */
	return !in.overran;
}

/* Field by field: gcc clears a whole struct with `rep stos`, which is slower than parsing. */
static inline void clear(struct sample *out)
{
	out->time = out->ip = out->address = out->id = 0;
	out->pid = out->tid = out->cpu = NO_ID;
	out->callchain = out->deferred = out->counters = out->branches = out->user_registers =
		(struct words){ 0 };
	out->raw = out->user_stack = NULL;
	out->raw_size = 0;
	out->is_switch = false;
	out->user_abi = out->user_stack_size = out->weight = out->data_source =
		out->physical_address = 0;
}

static __attribute__((noinline)) bool parse_fields(const struct event *event, uint64_t type,
						   const uint8_t *record, struct sample *out)
{
	const struct perf_event_attr *attr = &event->attr;
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));

	clear(out);
	out->event = event;
	out->misc = header.misc;
	if (type & PERF_SAMPLE_IDENTIFIER)
		out->id = cursor_u64(&in);
	if (type & PERF_SAMPLE_IP)
		out->ip = cursor_u64(&in);
	if (type & PERF_SAMPLE_TID) {
		out->pid = cursor_u32(&in);
		out->tid = cursor_u32(&in);
	}
	if (type & PERF_SAMPLE_TIME)
		out->time = cursor_u64(&in);
	if (type & PERF_SAMPLE_ADDR)
		out->address = cursor_u64(&in);
	if (type & PERF_SAMPLE_ID)
		out->id = cursor_u64(&in);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor_u64(&in);
	if (type & PERF_SAMPLE_CPU)
		out->cpu = (uint32_t)cursor_u64(&in);
	if (type & PERF_SAMPLE_PERIOD)
		out->period = cursor_u64(&in);
	else
		out->period = attr->freq ? 1 : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		out->counters = take_counters(&in, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		out->callchain = take_words(&in, cursor_u64(&in), 1);
	if (type & PERF_SAMPLE_RAW) {
		out->raw_size = cursor_u32(&in);
		out->raw = cursor_take(&in, out->raw_size);
	}
	return type & ~(uint64_t)USUAL_FIELDS ? parse_rare_fields(in, attr, out) : !in.overran;
}

/* Tracepoints come by the million, nearly always in one layout, which needs one check of size. */
static inline bool parse_usual_tracepoint(const struct event *event, const uint8_t *record,
					  struct sample *out)
{
	struct __attribute__((packed, may_alias)) head {
		struct perf_event_header header;
		uint64_t id, ip;
		uint32_t pid, tid;
		uint64_t time, cpu, period;
		uint32_t raw_size;
	};
	const struct head *head = (const struct head *)record;
	if (head->header.size < sizeof(*head) || head->raw_size > head->header.size - sizeof(*head))
		return false;
	clear(out);
	out->event = event;
	out->misc = head->header.misc;
	out->id = head->id;
	out->ip = head->ip;
	out->pid = head->pid;
	out->tid = head->tid;
	out->time = head->time;
	out->cpu = (uint32_t)head->cpu;
	out->period = head->period;
	out->raw_size = head->raw_size;
	out->raw = record + sizeof(*head);
	return true;
}

bool sample_parse(const struct event *event, const uint8_t *record, struct sample *out)
{
	const uint64_t usual_tracepoint = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
					  PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
					  PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	uint64_t type = event->attr.sample_type;
	return (type == usual_tracepoint && parse_usual_tracepoint(event, record, out)) ||
	       parse_fields(event, type, record, out);
}

static uint8_t offset_after(uint64_t type, uint64_t fields)
{
	return (uint8_t)(sizeof(struct perf_event_header) +
			 8 * __builtin_popcountll(type & fields));
}

struct sample_offsets sample_offsets_of(const struct perf_event_attr *attr)
{
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t before_cpu = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
				    PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	const uint64_t fixed = before_cpu | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	uint64_t type = attr->sample_type;
	return (struct sample_offsets){
		type & PERF_SAMPLE_TIME ? offset_after(type, before_time) : 0,
		type & PERF_SAMPLE_CPU ? offset_after(type, before_cpu) : 0,
		type & ~(fixed | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)
			? 0
			: offset_after(type, fixed),
	};
}

size_t sample_parse_trailer(const struct event *event, const uint8_t *record, struct sample *out)
{
	uint64_t type = event->attr.sample_id_all ? event->attr.sample_type : 0;
	struct perf_event_header header = record_header(record);
	size_t size = 8 * (size_t)__builtin_popcountll(type & TRAILER_FIELDS);
	clear(out);
	out->event = event;
	out->misc = header.misc;
	out->period = 0;
	out->is_switch = is_switch_record(header.type);
	if (size > header.size - sizeof(header))
		return 0;

	struct cursor in = cursor_over(record + header.size - size, size);
	if (type & PERF_SAMPLE_TID) {
		out->pid = cursor_u32(&in);
		out->tid = cursor_u32(&in);
	}
	if (type & PERF_SAMPLE_TIME)
		out->time = cursor_u64(&in);
	if (out->time == UINT64_MAX)
		out->time = 0;
	take_words(&in, __builtin_popcountll(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)), 1);
	if (type & PERF_SAMPLE_CPU)
		out->cpu = cursor_u32(&in);
	return size;
}

size_t sample_counter_count(const struct sample *sample)
{
	uint64_t format = sample->event->attr.read_format;
	if (!sample->counters.count || !(format & PERF_FORMAT_ID))
		return 0;
	return format & PERF_FORMAT_GROUP ? word_at(sample->counters, 0) : 1;
}

struct counter sample_counter_at(const struct sample *sample, size_t index)
{
	uint64_t format = sample->event->attr.read_format;
	/* The times come before a group's values, but between a lone value and its id. */
	uint64_t id_at = 1 + time_words(format);
	uint64_t value_at = 0;
	if (format & PERF_FORMAT_GROUP) {
		value_at = id_at + index * words_per_counter(format);
		id_at = value_at + 1;
	}
	return (struct counter){ word_at(sample->counters, id_at),
				 word_at(sample->counters, value_at) };
}
