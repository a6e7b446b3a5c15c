/* The functions that samples fell in, each with a small number. Thread-safe. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "binary/source.h"

/* Counts up from 0, in an order that differs from run to run. */
typedef uint32_t frame_id;
typedef VEC(frame_id) frame_list;

static inline void frame_list_free(frame_list *list)
{
	VEC_FREE(list);
}

/* All addresses of a binary that lie in no known function share one frame. */
struct frame {
	struct binary *binary; /* NULL if nothing was mapped there */
	bool in_kernel;
	bool has_function;
	bool is_truncation; /* no code, but the mark after a stack that was cut short */
	struct function function;
	/* "PATH:LINE", only in a frame split by line. Equal texts have equal pointers. */
	const char *srcline;
	uint64_t offset; /* in its binary; only in frames from frame_table_at_offset() */
	/* One frame stands for all places where a function was inlined, so it has no addresses. */
	const char *inlined_name;
};

static inline bool frame_is_inlined(const struct frame *frame)
{
	return frame->inlined_name;
}

static inline bool frame_has_name(const struct frame *frame)
{
	return frame->has_function && frame->function.has_name;
}

/* Equal for the same frame, and different for all others. Not for inlined frames or lines. */
uint64_t frame_key(const struct frame *frame);

/* Tells a frame's instructions apart, since no binary has 4 GiB of code. */
static inline uint64_t instruction_key(frame_id whole, uint64_t offset)
{
	return pair_key(whole, (uint32_t)offset);
}

struct frame_table;

struct frame_table *frame_table_new(void);
void frame_table_free(struct frame_table *table);
frame_id frame_table_add(struct frame_table *table, const struct frame *frame);
bool frame_table_has(struct frame_table *table, const struct frame *frame);
/* The part of a frame that is on the same line as `offset`, or the whole if no line is known. */
frame_id frame_table_at_line(struct frame_table *table, frame_id whole, uint64_t offset);
/* The one instruction of a frame that is at `offset`. */
frame_id frame_table_at_offset(struct frame_table *table, frame_id whole, uint64_t offset);
/* The part of a frame that is on the line where `call` was made, or else the whole. */
frame_id frame_table_at_call(struct frame_table *table, frame_id whole,
			     const struct inline_call *call);
/* The function that `call` inlined. `host` is any frame of the same binary. */
frame_id frame_table_add_inlined(struct frame_table *table, frame_id host,
				 const struct inline_call *call);
/* Reads and demangles the names of all frames on several threads, ahead of frame_symbol(). */
void frame_table_read_names(const struct frame_table *table);
size_t frame_table_count(const struct frame_table *table);
/* Frames never move. */
const struct frame *frame_table_at(const struct frame_table *table, frame_id id);

/* NULL when unresolved, which includes a function without a name. */
const char *frame_symbol(const struct frame *frame);
/* binary_name(), or NULL if nothing was mapped. */
const char *frame_dso(const struct frame *frame);
/* Whether frame_dso() is `dso`. Every frame is in NULL. */
static inline bool frame_is_in(const struct frame *frame, const char *dso)
{
	const char *own = dso ? frame_dso(frame) : NULL;
	return !dso || (own && strcmp(own, dso) == 0);
}

/* "FILE:LINE" without the folder, or NULL. */
const char *frame_short_srcline(const struct frame *frame);
/*
 * What text shows: the symbol, "[libz.so.1+0x3f20]" for a function without a name, "[unknown]" or
 * "[truncated]". It does not say whether the frame is inlined.
 */
void frame_add_label(struct buffer *out, const struct frame *frame);
