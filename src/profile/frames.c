#include "profile/frames.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"

/* Shelf N holds twice as many frames as the one before, so frames never have to move. */
enum {
	FIRST_SHELF_BITS = 8,
	SHELVES = 33 - FIRST_SHELF_BITS
};

struct frame_table {
	pthread_mutex_t lock;
	struct map by_key;
	atomic_size_t count;
	struct frame *shelves[SHELVES];
};

struct frame_table *frame_table_new(void)
{
	struct frame_table *table = xcalloc(1, sizeof(*table));
	pthread_mutex_init(&table->lock, NULL);
	return table;
}

void frame_table_free(struct frame_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < SHELVES; i++)
		free(table->shelves[i]);
	map_free(&table->by_key);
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
			frame->has_function ? frame->function.id : 0);
}

frame_id frame_table_add(struct frame_table *table, const struct frame *frame)
{
	uint64_t key = frame_key(frame);
	pthread_mutex_lock(&table->lock);
	frame_id id = map_get(&table->by_key, key);
	if (id == MAP_ABSENT) {
		id = (frame_id)table->count;
		size_t place;
		unsigned shelf = shelf_of(id, &place);
		if (!place)
			table->shelves[shelf] = xrealloc(
				NULL, (size_t)1 << (shelf + FIRST_SHELF_BITS), sizeof(*frame));
		table->shelves[shelf][place] = *frame;
		map_put(&table->by_key, key, id);
		table->count++;
	}
	pthread_mutex_unlock(&table->lock);
	return id;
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
	return frame_has_name(frame) ? binary_function_name(frame->binary, frame->function.id)
				     : NULL;
}

const char *frame_dso(const struct frame *frame)
{
	return frame->binary ? binary_name(frame->binary) : NULL;
}

void frame_add_label(struct buffer *out, const struct frame *frame)
{
	const char *symbol = frame_symbol(frame);
	if (symbol || !frame->has_function) {
		buffer_add_text(out, symbol ? symbol : "[unknown]");
		return;
	}
	buffer_add_char(out, '[');
	buffer_add_text(out, binary_name(frame->binary));
	buffer_add_text(out, "+0x");
	buffer_add_hex(out, frame->function.address, 0, ' ');
	buffer_add_char(out, ']');
}
