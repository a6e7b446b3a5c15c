#include "profile/frames.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/parallel.h"

/* Shelf N holds twice as many frames as the one before, so frames never have to move. */
enum {
	FIRST_SHELF_BITS = 8,
	SHELVES = 33 - FIRST_SHELF_BITS
};

enum {
	NAMES_PER_JOB = 1024
};

struct frame_table {
	pthread_mutex_t lock;
	struct map by_key, by_line, by_inlined_name;
	struct intern_table srclines;
	struct buffer scratch;
	struct map by_offset;
	atomic_size_t count;
	struct frame *shelves[SHELVES];
};

struct frame_table *frame_table_new(void)
{
	struct frame_table *table = xcalloc(1, sizeof(*table));
	table->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	return table;
}

void frame_table_free(struct frame_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < SHELVES; i++)
		free(table->shelves[i]);
	map_free(&table->by_key);
	map_free(&table->by_line);
	map_free(&table->by_inlined_name);
	intern_free(&table->srclines);
	buffer_free(&table->scratch);
	map_free(&table->by_offset);
	free(table);
}

static unsigned shelf_of(frame_id id, size_t *place)
{
	uint64_t shifted = (uint64_t)id + (1U << FIRST_SHELF_BITS);
	unsigned bits = 63 - __builtin_clzll(shifted);
	*place = shifted - (1ULL << bits);
	return bits - FIRST_SHELF_BITS;
}

uint64_t frame_key(const struct frame *frame)
{
	uint32_t binary = frame->binary ? binary_index(frame->binary) + 1 : 0;
	return pair_key(binary << 2 | frame->in_kernel << 1 | frame->has_function,
			frame->has_function ? frame->function.id : frame->is_truncation);
}

static frame_id find_or_add(struct frame_table *table, struct map *ids, uint64_t key,
			    const struct frame *frame)
{
	frame_id id = map_get(ids, key);
	if (id == MAP_ABSENT) {
		id = (frame_id)table->count;
		size_t place;
		unsigned shelf = shelf_of(id, &place);
		if (!place)
			table->shelves[shelf] = xrealloc(
				NULL, (size_t)1 << (shelf + FIRST_SHELF_BITS), sizeof(*frame));
		table->shelves[shelf][place] = *frame;
		map_put(ids, key, id);
		table->count++;
	}
	return id;
}

frame_id frame_table_add(struct frame_table *table, const struct frame *frame)
{
	pthread_mutex_lock(&table->lock);
	frame_id id = find_or_add(table, &table->by_key, frame_key(frame), frame);
	pthread_mutex_unlock(&table->lock);
	return id;
}

bool frame_table_has(struct frame_table *table, const struct frame *frame)
{
	pthread_mutex_lock(&table->lock);
	bool is_there = map_get(&table->by_key, frame_key(frame)) != MAP_ABSENT;
	pthread_mutex_unlock(&table->lock);
	return is_there;
}

frame_id frame_table_add_inlined(struct frame_table *table, frame_id host,
				 const struct inline_call *call)
{
	const struct frame *real = frame_table_at(table, host);
	struct frame frame = { real->binary, real->in_kernel, .has_function = true,
			       .function.has_name = true,
			       .inlined_name = inline_call_name(real->binary, call) };
	pthread_mutex_lock(&table->lock);
	frame_id id =
		find_or_add(table, &table->by_inlined_name, (uintptr_t)frame.inlined_name, &frame);
	pthread_mutex_unlock(&table->lock);
	return id;
}

static frame_id part_on_line(struct frame_table *table, frame_id whole, struct source_line line)
{
	if (!line.line)
		return whole;
	struct frame part = *frame_table_at(table, whole);
	pthread_mutex_lock(&table->lock);
	struct buffer *text = &table->scratch;
	text->size = 0;
	buffer_add_text(text, line.file);
	buffer_add_char(text, ':');
	buffer_add_decimal(text, line.line, 0, ' ');
	uint32_t number = intern(&table->srclines, text->data, text->size);
	part.srcline = intern_key(&table->srclines, number);
	frame_id id = find_or_add(table, &table->by_line, pair_key(whole, number), &part);
	pthread_mutex_unlock(&table->lock);
	return id;
}

frame_id frame_table_at_offset(struct frame_table *table, frame_id whole, uint64_t offset)
{
	struct frame part = *frame_table_at(table, whole);
	/* Generated code has no lines, and its addresses mean nothing outside its process. */
	if (!part.binary || binary_kind(part.binary) == BINARY_JIT)
		return whole;
	part.offset = offset;
	pthread_mutex_lock(&table->lock);
	frame_id id = find_or_add(table, &table->by_offset, instruction_key(whole, offset), &part);
	pthread_mutex_unlock(&table->lock);
	return id;
}

frame_id frame_table_at_line(struct frame_table *table, frame_id whole, uint64_t offset)
{
	struct binary *binary = frame_table_at(table, whole)->binary;
	struct source_line line;
	return binary && binary_find_line(binary, offset, &line) ? part_on_line(table, whole, line)
								 : whole;
}

frame_id frame_table_at_call(struct frame_table *table, frame_id whole,
			     const struct inline_call *call)
{
	return part_on_line(table, whole,
			    inline_call_site(frame_table_at(table, whole)->binary, call));
}

static struct error *read_names(void *context, UNUSED unsigned worker, size_t job)
{
	const struct frame_table *table = context;
	for (size_t id = job * NAMES_PER_JOB; id < MIN((job + 1) * NAMES_PER_JOB, table->count);
	     id++)
		frame_symbol(frame_table_at(table, (frame_id)id));
	return NULL;
}

void frame_table_read_names(const struct frame_table *table)
{
	error_free(parallel_run(howmany(table->count, NAMES_PER_JOB), read_names, NULL,
				(void *)table));
}

size_t frame_table_count(const struct frame_table *table)
{
	return table->count;
}

const struct frame *frame_table_at(const struct frame_table *table, frame_id id)
{
	size_t place;
	unsigned shelf = shelf_of(id, &place);
	return &table->shelves[shelf][place];
}

const char *frame_symbol(const struct frame *frame)
{
	if (frame_is_inlined(frame))
		return frame->inlined_name;
	return frame_has_name(frame) ? binary_function_name(frame->binary, frame->function.id)
				     : NULL;
}

const char *frame_dso(const struct frame *frame)
{
	return frame->binary ? binary_name(frame->binary) : NULL;
}

const char *frame_short_srcline(const struct frame *frame)
{
	const char *slash = frame->srcline ? strrchr(frame->srcline, '/') : NULL;
	return slash ? slash + 1 : frame->srcline;
}

void frame_add_label(struct buffer *out, const struct frame *frame)
{
	const char *symbol = frame_symbol(frame);
	if (symbol || !frame->has_function) {
		buffer_add_text(out, symbol ?: frame->is_truncation ? "[truncated]" : "[unknown]");
		return;
	}
	buffer_add_char(out, '[');
	buffer_add_text(out, binary_name(frame->binary));
	buffer_add_text(out, "+0x");
	buffer_add_hex(out, frame->function.address, 0, ' ');
	buffer_add_char(out, ']');
}
