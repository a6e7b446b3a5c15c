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
	FASTEST_LEVEL = 1
};

/* A buffer for each level of nesting, because a message's size comes before it. */
struct encoder {
	struct buffer profile, item, part;
};

static inline void add_varint(struct buffer *out, uint64_t value)
{
	char *at = buffer_reserve(out, LONGEST_VARINT);
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	out->size = at - out->data;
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

static void add_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size)
{
	add_varint(out, field << 3 | WIRE_BYTES);
	add_varint(out, size);
	buffer_add(out, bytes, size);
}

static void move_into(struct buffer *out, unsigned field, struct buffer *inner)
{
	add_bytes(out, field, inner->data, inner->size);
	inner->size = 0;
}

static void add_unit(struct encoder *to, unsigned field, struct pprof_unit unit)
{
	ADD_FIELDS(&to->item, unit.type, unit.unit);
	move_into(&to->profile, field, &to->item);
}

static void add_label(struct encoder *to, uint32_t key, uint32_t text, uint32_t number)
{
	if (number == NO_ID)
		return;
	/* pprof drops a label whose number is 0, unless it has a unit. */
	ADD_FIELDS(&to->part, key, text, number, text || number ? 0 : key);
	move_into(&to->item, SAMPLE_LABEL, &to->part);
}

/* Each task's labels are the same bytes in all its samples. Returns where each one's start. */
static size_t *encode_labels(struct encoder *to, const struct pprof *pprof, struct buffer *out)
{
	size_t count = pprof->profile->tasks.count;
	size_t *starts = xcalloc(count + 1, sizeof(*starts));
	for (size_t i = 0; i < count; i++) {
		if (pprof->thread_names[i])
			add_label(to, pprof->thread_key, pprof->thread_names[i], 0);
		add_label(to, pprof->pid_key, 0, pprof->profile->tasks.items[i].pid);
		add_label(to, pprof->tid_key, 0, pprof->profile->tasks.items[i].tid);
		starts[i + 1] = to->item.size;
	}
	*out = to->item;
	to->item = (struct buffer){ 0 };
	return starts;
}

static void add_samples(struct encoder *to, const struct pprof *pprof)
{
	AUTO(buffer_free) struct buffer labels = { 0 };
	AUTO_FREE size_t *starts = encode_labels(to, pprof, &labels);
	for (size_t i = 0; i < pprof->source->entries.count; i++) {
		const struct profile_entry *entry = &pprof->source->entries.items[i];
		add_varint(&to->part, pprof->leaf_locations[i]);
		for (stack_id at = entry->callers; at;) {
			struct stack_node node = stack_table_at(&pprof->profile->stacks, at);
			add_varint(&to->part, pprof->caller_locations[node.frame]);
			at = node.callers;
		}
		move_into(&to->item, SAMPLE_LOCATIONS, &to->part);
		add_varint(&to->part, entry->samples);
		add_varint(&to->part, entry->period);
		move_into(&to->item, SAMPLE_VALUES, &to->part);
		buffer_add(&to->item, buffer_string(&labels) + starts[entry->task],
			   starts[entry->task + 1] - starts[entry->task]);
		move_into(&to->profile, SAMPLE, &to->item);
	}
}

static void add_location(struct encoder *to, const struct pprof *pprof, uint32_t index)
{
	const struct pprof_location *location = &pprof->locations.items[index];
	ADD_FIELDS(&to->item, index + 1, location->mapping, location->address);
	for (uint32_t i = index ? location[-1].lines_end : 0; i < location->lines_end; i++) {
		ADD_FIELDS(&to->part, pprof->lines.items[i].function, pprof->lines.items[i].line);
		move_into(&to->item, LOCATION_LINE, &to->part);
	}
	move_into(&to->profile, LOCATION, &to->item);
}

static void add_tables(struct encoder *to, const struct pprof *pprof)
{
	for (uint32_t i = 0; i < pprof->mappings.count; i++) {
		const struct pprof_mapping *mapping = &pprof->mappings.items[i];
		/* The last three say that it has files, lines and inlined frames. */
		ADD_FIELDS(&to->item, i + 1, mapping->start, mapping->limit, mapping->file_offset,
			   mapping->path, mapping->build_id, mapping->has_functions,
			   mapping->has_lines, mapping->has_lines, mapping->has_lines);
		move_into(&to->profile, MAPPING, &to->item);
	}
	for (uint32_t i = 0; i < pprof->locations.count; i++)
		add_location(to, pprof, i);
	for (uint32_t i = 0; i < pprof->functions.keys.count; i++) {
		const struct pprof_function *function = intern_key(&pprof->functions, i);
		ADD_FIELDS(&to->item, i + 1, function->name, function->system_name, function->file);
		move_into(&to->profile, FUNCTION, &to->item);
	}
	for (uint32_t i = 0; i < pprof->strings.keys.count; i++)
		add_bytes(&to->profile, STRING, intern_key(&pprof->strings, i),
			  intern_key_size(&pprof->strings, i));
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

void pprof_write(struct output *out, const struct pprof *pprof)
{
	struct encoder to = { 0 };
	add_unit(&to, SAMPLE_TYPE, pprof->samples);
	add_unit(&to, SAMPLE_TYPE, pprof->weight);
	add_samples(&to, pprof);
	add_tables(&to, pprof);
	add_number(&to.profile, DURATION, pprof->duration_ns);
	add_unit(&to, PERIOD_TYPE, pprof->weight);
	add_number(&to.profile, PERIOD, pprof->period);
	add_gzipped(&out->text, &to.profile);
	buffer_free(&to.profile);
	buffer_free(&to.item);
	buffer_free(&to.part);
}
