#include "render/pprof.h"

#include <libdeflate.h>

/* The field numbers of pprof's Profile message. */
enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	DURATION = 10,
	PERIOD_TYPE,
	PERIOD
};

/* And of the messages inside it that have more than plain numbers. */
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,
	LOCATION_LINE
};

enum {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2,
	LONGEST_VARINT = 10,
	FASTEST_LEVEL = 1,
	ROOMY_SAMPLE = 160, /* bytes, with its share of the tables */
};

static inline char *put_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

static inline void add_varint(struct buffer *out, uint64_t value)
{
	char *end = put_varint(buffer_reserve(out, LONGEST_VARINT), value);
	out->size = end - out->data;
}

/* Readers take a field that is absent for 0. */
static void add_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (value) {
		add_varint(out, field << 3 | WIRE_NUMBER);
		add_varint(out, value);
	}
}

static void add_numbers(struct buffer *out, const uint64_t *values, size_t count)
{
	for (unsigned i = 0; i < count; i++)
		add_number(out, i + 1, values[i]);
}

/* Fields 1, 2, 3 and so on. */
#define ADD_FIELDS(out, ...) \
	add_numbers(out, (uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((uint64_t[]){ __VA_ARGS__ })))

/* Starts a field whose size is not known yet. Returns where its bytes start, for end_field(). */
static inline size_t begin_field(struct buffer *out, unsigned field)
{
	*buffer_reserve(out, 2) = (char)(field << 3 | WIRE_BYTES);
	return out->size += 2;
}

/* One byte was left for the size, which nearly always does. */
static inline void end_field(struct buffer *out, size_t start)
{
	size_t size = out->size - start;
	if (UNLIKELY(size >= 0x80)) {
		size_t extra = (63 - __builtin_clzll(size)) / 7;
		buffer_reserve(out, extra);
		memmove(out->data + start + extra, out->data + start, size);
		out->size += extra;
	}
	put_varint(out->data + start - 1, size);
}

/* A message of fields 1, 2, 3 and so on. */
#define ADD_MESSAGE(out, field, ...)                      \
	do {                                              \
		size_t message = begin_field(out, field); \
		ADD_FIELDS(out, __VA_ARGS__);             \
		end_field(out, message);                  \
	} while (0)

static void add_unit(struct buffer *out, unsigned field, struct pprof_unit unit)
{
	ADD_MESSAGE(out, field, unit.type, unit.unit);
}

static void add_label(struct buffer *out, uint32_t key, uint32_t text, uint32_t number)
{
	/* pprof drops a label whose number is 0, unless it has a unit. */
	if (number != NO_ID)
		ADD_MESSAGE(out, SAMPLE_LABEL, key, text, number, text || number ? 0 : key);
}

/* Each task's labels are the same bytes in all its samples. Returns where each one's start. */
static size_t *encode_labels(struct buffer *out, const struct pprof *pprof)
{
	size_t count = pprof->profile->tasks.count;
	size_t *starts = xcalloc(count + 1, sizeof(*starts));
	for (size_t i = 0; i < count; i++) {
		if (pprof->thread_names[i])
			add_label(out, pprof->thread_key, pprof->thread_names[i], 0);
		add_label(out, pprof->pid_key, 0, pprof->profile->tasks.items[i].pid);
		add_label(out, pprof->tid_key, 0, pprof->profile->tasks.items[i].tid);
		starts[i + 1] = out->size;
	}
	return starts;
}

static void add_samples(struct buffer *out, const struct pprof *pprof)
{
	AUTO(buffer_free) struct buffer encoded = { 0 };
	AUTO_FREE size_t *starts = encode_labels(&encoded, pprof);
	const char *labels = buffer_string(&encoded);
	for (size_t i = 0; i < pprof->source->entries.count; i++) {
		const struct profile_entry *entry = &pprof->source->entries.items[i];
		size_t sample = begin_field(out, SAMPLE);
		size_t list = begin_field(out, SAMPLE_LOCATIONS);
		add_varint(out, pprof->leaf_locations[i]);
		for (stack_id at = entry->callers; at;) {
			struct stack_node node = stack_table_at(&pprof->profile->stacks, at);
			add_varint(out, pprof->caller_locations[node.frame]);
			at = node.callers;
		}
		end_field(out, list);
		list = begin_field(out, SAMPLE_VALUES);
		add_varint(out, entry->samples);
		add_varint(out, entry->period);
		end_field(out, list);
		buffer_add(out, labels + starts[entry->task],
			   starts[entry->task + 1] - starts[entry->task]);
		end_field(out, sample);
	}
}

static void add_location(struct buffer *out, const struct pprof *pprof, uint32_t index)
{
	const struct pprof_location *location = &pprof->locations.items[index];
	size_t start = begin_field(out, LOCATION);
	ADD_FIELDS(out, index + 1, location->mapping, location->address);
	for (uint32_t i = index ? location[-1].lines_end : 0; i < location->lines_end; i++)
		ADD_MESSAGE(out, LOCATION_LINE, pprof->lines.items[i].function,
			    pprof->lines.items[i].line);
	end_field(out, start);
}

static void add_tables(struct buffer *out, const struct pprof *pprof)
{
	for (uint32_t i = 0; i < pprof->mappings.count; i++) {
		const struct pprof_mapping *mapping = &pprof->mappings.items[i];
		/* The last three say that it has files, lines and inlined frames. */
		ADD_MESSAGE(out, MAPPING, i + 1, mapping->start, mapping->limit,
			    mapping->file_offset, mapping->path, mapping->build_id,
			    mapping->has_functions, mapping->has_lines, mapping->has_lines,
			    mapping->has_lines);
	}
	for (uint32_t i = 0; i < pprof->locations.count; i++)
		add_location(out, pprof, i);
	for (uint32_t i = 0; i < pprof->functions.keys.count; i++) {
		const struct pprof_function *function = intern_key(&pprof->functions, i);
		ADD_MESSAGE(out, FUNCTION, i + 1, function->name, function->system_name,
			    function->file);
	}
	for (uint32_t i = 0; i < pprof->strings.keys.count; i++) {
		size_t start = begin_field(out, STRING);
		buffer_add(out, intern_key(&pprof->strings, i),
			   intern_key_size(&pprof->strings, i));
		end_field(out, start);
	}
}

static void add_gzipped(struct buffer *out, const struct buffer *bytes)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
	if (!compressor)
		out_of_memory();
	size_t most = libdeflate_gzip_compress_bound(compressor, bytes->size);
	char *room = buffer_reserve(out, most);
	out->size += libdeflate_gzip_compress(compressor, bytes->data, bytes->size, room, most);
	libdeflate_free_compressor(compressor);
}

void pprof_encode_samples(struct buffer *message, const struct pprof *pprof)
{
	/* Room that is never touched costs nothing, and growing copies. */
	buffer_reserve(message, ROOMY_SAMPLE * pprof->source->entries.count);
	add_unit(message, SAMPLE_TYPE, pprof->samples);
	add_unit(message, SAMPLE_TYPE, pprof->weight);
	add_samples(message, pprof);
}

void pprof_write(struct output *out, struct buffer *message, const struct pprof *pprof)
{
	add_tables(message, pprof);
	add_number(message, DURATION, pprof->duration_ns);
	add_unit(message, PERIOD_TYPE, pprof->weight);
	add_number(message, PERIOD, pprof->period);
	add_gzipped(&out->text, message);
}
