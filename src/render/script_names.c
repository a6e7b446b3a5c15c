#include "render/script_names.h"

#include <endian.h>

#include "base/text.h"
#include "render/script_fields.h"

enum {
	COPY_STEP = 32
};

static struct text_span keep_printable(struct script_names *names, struct buffer *text)
{
	size_t start = names->text.size;
	text_add_printable(&names->text, buffer_string(text), text->size);
	memset(buffer_reserve(&names->text, COPY_STEP), 0, COPY_STEP);
	if (names->text.size > UINT32_MAX)
		out_of_memory();
	text->size = 0;
	return (struct text_span){ start, names->text.size - start };
}

/* Copies in whole steps, which is faster than an exact memcpy(). Both buffers have the slack. */
static inline void add_span(const struct script_names *names, struct buffer *out,
			    struct text_span span)
{
	char *to = buffer_reserve(out, (size_t)span.size + COPY_STEP);
	const char *from = names->text.data + span.start;
	memcpy(to, from, COPY_STEP);
	if (span.size > COPY_STEP)
		memcpy(to + COPY_STEP, from + COPY_STEP, span.size - COPY_STEP);
	out->size += span.size;
}

void script_add_id(struct buffer *out, uint32_t id, unsigned width, char fill)
{
	if (id == NO_ID)
		buffer_format(out, fill == '0' ? "%0*d" : "%*d", (int)width, -1);
	else
		buffer_add_decimal(out, id, width, fill);
}

void script_add_comm(struct script_names *names, struct buffer *out, const char *comm, uint32_t tid,
		     unsigned width)
{
	uint64_t key = comm ? (uintptr_t)comm : pair_key(UINT32_MAX, tid);
	uint32_t index = map_get(&names->comm_by_address, key);
	if (UNLIKELY(index == MAP_ABSENT)) {
		AUTO(buffer_free) struct buffer text = { 0 };
		buffer_add_text(&text, comm ? comm : ":");
		if (!comm)
			script_add_id(&text, tid, 0, ' ');
		index = names->comms.count;
		VEC_PUSH(&names->comms, keep_printable(names, &text));
		map_put(&names->comm_by_address, key, index);
	}
	struct text_span span = names->comms.items[index];
	if (span.size < width)
		buffer_repeat(out, ' ', width - span.size);
	add_span(names, out, span);
}

static void describe_frame(struct script_names *names, frame_id id)
{
	while (names->frames.count <= id)
		VEC_PUSH(&names->frames, (struct frame_text){ 0 });
	const struct frame *frame = frame_table_at(names->table, id);
	struct frame_text *described = &names->frames.items[id];
	AUTO(buffer_free) struct buffer text = { 0 };
	buffer_add_char(&text, ' ');
	frame_add_label(&text, frame);
	described->label = keep_printable(names, &text);
	uint32_t first = map_get(&names->frame_by_binary, (uintptr_t)frame->binary);
	if (first == MAP_ABSENT) {
		buffer_format(&text, " (%s)",
			      frame->binary ? binary_path(frame->binary) : "[unknown]");
		map_put(&names->frame_by_binary, (uintptr_t)frame->binary, id);
	}
	described->dso =
		first == MAP_ABSENT ? keep_printable(names, &text) : names->frames.items[first].dso;
	described->has_function = frame->has_function;
	described->function_start = frame->function.start;
}

/* Eight hex digits at once, as bytes in the order of writing. */
static inline uint64_t hex_digits(uint32_t value)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t nibbles = value;
	nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffffU;
	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ffU;
	nibbles = (nibbles | nibbles << 4) & 0x0f * ones;
	uint64_t is_letter = (nibbles + 6 * ones) >> 4 & ones;
	return htobe64(nibbles + '0' * ones + ('a' - '0' - 10) * is_letter);
}

/* Writes 16 bytes, of which the first `digits` are the number. */
static inline void put_hex(char *at, uint64_t value, unsigned digits)
{
	value <<= 64 - 4 * digits;
	uint64_t high = hex_digits(value >> 32);
	memcpy(at, &high, sizeof(high));
	if (digits > 8) {
		uint64_t low = hex_digits(value);
		memcpy(at + sizeof(high), &low, sizeof(low));
	}
}

static inline unsigned count_hex_digits(uint64_t value)
{
	return (67 - __builtin_clzll(value | 1)) / 4;
}

void script_add_address(struct buffer *out, uint64_t address)
{
	char *at = memset(buffer_reserve(out, 32), ' ', 16);
	unsigned digits = count_hex_digits(address);
	put_hex(at + 16 - digits, address, digits);
	out->size += 16;
}

static inline void add_offset(struct buffer *out, uint64_t offset)
{
	unsigned digits = count_hex_digits(offset);
	buffer_add(out, "+0x", 3);
	put_hex(buffer_reserve(out, 16), offset, digits);
	out->size += digits;
}

static inline const struct frame_text *text_of(struct script_names *names, frame_id id)
{
	if (UNLIKELY(id >= names->frames.count || !names->frames.items[id].label.size))
		describe_frame(names, id);
	return &names->frames.items[id];
}

void script_add_place(struct script_names *names, struct buffer *out,
		      const struct location *location, uint32_t fields)
{
	frame_id id = location->frame;
	const struct frame_text *frame = text_of(names, id);
	if (fields & SCRIPT_SYM) {
		add_span(names, out, frame->label);
		if (fields & SCRIPT_SYMOFF && frame->has_function)
			add_offset(out, location->offset - frame->function_start);
	}
	if (fields & SCRIPT_DSO)
		add_span(names, out, frame->dso);
	if (UNLIKELY(fields & SCRIPT_DSOFF) && frame_table_at(names->table, id)->binary) {
		out->size--;
		add_offset(out, location->offset);
		buffer_add_char(out, ')');
	}
}

static void add_line(struct script_names *names, struct buffer *out, frame_id id)
{
	struct text_span *line = &names->frames.items[id].line;
	if (UNLIKELY(!line->size)) {
		const struct frame *frame = frame_table_at(names->table, id);
		AUTO(buffer_free) struct buffer text = { 0 };
		buffer_format(&text, "  %s",
			      frame_short_srcline(frame)
				      ?: frame_is_inlined(frame) ? "??:0"
								 : frame_dso(frame));
		*line = keep_printable(names, &text);
	}
	buffer_add_char(out, '\n');
	add_span(names, out, *line);
}

/* As in perf, code without a line is "binary[address]", and unmapped code gets nothing. */
void script_add_srcline(struct script_names *names, struct buffer *out,
			const struct location *location)
{
	const struct frame *frame = frame_table_at(names->table, location->frame);
	if (!frame->binary)
		return;
	add_line(names, out, location->frame);
	if (frame->srcline)
		return;
	uint64_t address = location->offset;
	if (frame->has_function && !frame->in_kernel)
		address += frame->function.address - frame->function.start;
	buffer_add_char(out, '[');
	buffer_add_hex(out, address, 0, '0');
	buffer_add_char(out, ']');
}

/* The offset counts from the start of the real function, and the mark replaces the binary. */
void script_add_inlined(struct script_names *names, struct buffer *out,
			const struct location *location, frame_id inlined, uint32_t fields)
{
	static const char mark[] = " (inlined)";
	const struct frame_text real = *text_of(names, location->frame);
	const struct frame_text *frame = text_of(names, inlined);
	if (fields & SCRIPT_SYM) {
		add_span(names, out, frame->label);
		if (fields & SCRIPT_SYMOFF && real.has_function)
			add_offset(out, location->offset - real.function_start);
	}
	if (UNLIKELY(fields & SCRIPT_SRCLINE))
		add_line(names, out, inlined);
	buffer_add(out, mark, sizeof(mark) - 1);
}

void script_names_free(struct script_names *names)
{
	buffer_free(&names->text);
	VEC_FREE(&names->frames);
	VEC_FREE(&names->comms);
	map_free(&names->comm_by_address);
	map_free(&names->frame_by_binary);
}
