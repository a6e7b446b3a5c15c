#include "perfdata/tracepoint.h"

#include <event-parse.h>
#include <limits.h>
#include <regex.h>

#define MAGIC "\x17\x08\x44tracing"
#define NAME_LABEL "name: "
#define FIELDS_LABEL "\nformat:\n"
#define PRINT_FORMAT_LABEL "\nprint fmt: "

enum {
	MAX_FIELDS_TEXT = 32 << 10, /* real kernels stay under 8 KiB */
	WANTED = MAP_ABSENT - 1, /* in `by_id`: an event needs this format, which is yet to come */
};

struct loader {
	struct tracepoints *out;
	struct cursor in;
	struct tep_handle *parser;
	regex_t field_lines;
	uint8_t long_size;
};

static enum field_layout layout_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size == 4)
		return field->flags & TEP_FIELD_IS_RELATIVE ? FIELD_RELATIVE : FIELD_DYNAMIC;
	bool is_array = field->flags & TEP_FIELD_IS_ARRAY || !is_integer_size(field->size);
	return is_array ? FIELD_ARRAY : FIELD_SCALAR;
}

static void add_fields(struct loader *loader, struct tracepoint *tracepoint,
		       const struct tep_format_field *field, bool is_common)
{
	for (; field; field = field->next) {
		enum field_layout layout = layout_of(field);
		uint32_t item_size =
			layout == FIELD_SCALAR ? (uint32_t)field->size : field->elementsize;
		if (layout == FIELD_ARRAY && field->arraylen)
			item_size = (uint32_t)field->size / field->arraylen;
		bool is_char = strstr(field->type, "char") && !strstr(field->type, "unsigned");
		VEC_PUSH(&tracepoint->fields,
			 (struct tracepoint_field){
				 .name = arena_strdup(&loader->out->storage, field->name),
				 .offset = field->offset,
				 .size = field->size,
				 .layout = layout,
				 .item_size = is_integer_size(item_size) ? item_size : 1,
				 .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
				 .is_text = layout != FIELD_SCALAR && is_char && item_size <= 1,
				 .is_pointer = field->flags & TEP_FIELD_IS_POINTER,
				 .is_common = is_common,
			 });
	}
}

/* libtraceevent trusts its input, so it gets only fields of the shape that kernels write. */
#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define TYPE WORD "( " WORD "| ?\\*+(" WORD ")?)*"
#define FIELD_LINE                                                                            \
	"\tfield:(" TYPE "[ *]" WORD "(\\[[-A-Za-z0-9_ ()+*/<>]*\\])?|__(data|rel)_loc " TYPE \
	" ?\\[\\] " WORD ");"                                                                 \
	"\toffset:[0-9]+;\tsize:[0-9]+;\tsigned:[01];\n"
#define FIELD_LINES "^(" FIELD_LINE ")+\n(" FIELD_LINE ")*$"

/* The print format is kept from libtraceevent, which would evaluate parts of it unchecked. */
static void parse_format(struct loader *loader, const char *system, const char *text, uint64_t id)
{
	const char *start = strstr(text, FIELDS_LABEL);
	const char *label = start ? strstr(start + strlen(FIELDS_LABEL), PRINT_FORMAT_LABEL) : NULL;
	if (!label || label - start > MAX_FIELDS_TEXT ||
	    strncmp(text, NAME_LABEL, strlen(NAME_LABEL)) != 0)
		return;
	start += strlen(FIELDS_LABEL);
	AUTO_FREE char *lines = xstrndup(start, label - start);
	if (regexec(&loader->field_lines, lines, 0, NULL, 0) != 0)
		return;
	const char *name = text + strlen(NAME_LABEL);
	AUTO_FREE char *fields =
		xasprintf(NAME_LABEL "any\nID: %zu" FIELDS_LABEL "%s" PRINT_FORMAT_LABEL "\"\"\n",
			  loader->out->formats.count, lines);
	struct tep_event *event = NULL;
	if (tep_parse_format(loader->parser, &event, fields, strlen(fields), "takt") != 0 || !event)
		return;
	struct tracepoints *out = loader->out;
	struct tracepoint tracepoint = {
		.system = arena_copy(&out->storage, system, strnlen(system, NAME_MAX)),
		.name = arena_copy(&out->storage, name, strcspn(name, "\n")),
		.print_format = arena_strdup(&out->storage, label + strlen(PRINT_FORMAT_LABEL)),
		.long_size = loader->long_size,
	};
	add_fields(loader, &tracepoint, event->format.common_fields, true);
	add_fields(loader, &tracepoint, event->format.fields, false);
	map_put(&out->by_id, id, out->formats.count);
	VEC_PUSH(&out->formats, tracepoint);
}

static char *take_text(struct cursor *in, uint64_t size)
{
	const char *bytes = cursor_take(in, size);
	return bytes ? xstrndup(bytes, size) : xstrdup("");
}

static void read_system(struct loader *loader, const char *system)
{
	for (uint32_t left = cursor_u32(&loader->in); left && !loader->in.overran; left--) {
		AUTO_FREE char *text = take_text(&loader->in, cursor_u64(&loader->in));
		const char *label = strstr(text, "\nID: ");
		uint64_t id = label ? strtoull(label + strlen("\nID: "), NULL, 10) : 0;
		if (label && map_get(&loader->out->by_id, id) == WANTED)
			parse_format(loader, system, text, id);
	}
}

/* Lines such as: 0xffffffff82a1b2c3 : "Start context switch" */
static void read_strings(struct loader *loader)
{
	struct tracepoints *out = loader->out;
	AUTO_FREE char *text = take_text(&loader->in, cursor_u32(&loader->in));
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *first = strchr(line, '"');
		const char *last = strrchr(line, '"');
		if (first == last)
			continue;
		if (last - first > 2 && last[-2] == '\\' && last[-1] == 'n')
			last -= 2;
		map_put(&out->string_by_address, strtoull(line, NULL, 16), out->strings.count);
		VEC_PUSH(&out->strings, arena_copy(&out->storage, first + 1, last - first - 1));
	}
}

static struct error *read_tracing_data(struct loader *loader)
{
	struct cursor *in = &loader->in;
	const char *magic = cursor_take(in, strlen(MAGIC));
	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return error_new("the recording has no tracepoint formats");
	cursor_string(in); /* version */
	bool is_big_endian = cursor_u8(in);
	if (is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		return error_new("the recording's tracepoint formats have the other byte order");
	loader->long_size = cursor_u8(in) == 4 ? 4 : 8;
	tep_set_long_size(loader->parser, loader->long_size);
	cursor_u32(in); /* page size */
	for (int header = 0; header < 2; header++) {
		cursor_string(in);
		cursor_take(in, cursor_u64(in));
	}
	read_system(loader, "ftrace");
	for (uint32_t left = cursor_u32(in); left && !in->overran; left--)
		read_system(loader, cursor_string(in));
	cursor_take(in, cursor_u32(in)); /* kernel symbols, which only old recorders stored */
	read_strings(loader);
	return NULL;
}

struct error *tracepoints_load(struct tracepoints *out, const struct recording *recording)
{
	*out = (struct tracepoints){ 0 };
	VEC_FOR_EACH(event, &recording->events)
		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			map_put(&out->by_id, event->attr.config, WANTED);
	if (!out->by_id.count)
		return NULL;
	struct loader loader = {
		.out = out,
		.in = cursor_over(recording->tracing_data.data, recording->tracing_data.size),
		.parser = tep_alloc(),
	};
	if (!loader.parser ||
	    regcomp(&loader.field_lines, FIELD_LINES, REG_EXTENDED | REG_NOSUB) != 0)
		out_of_memory();
	struct error *error = read_tracing_data(&loader);
	tep_free(loader.parser);
	regfree(&loader.field_lines);
	TRY(error);
	VEC_FOR_EACH(event, &recording->events)
		if (event->attr.type == PERF_TYPE_TRACEPOINT && !tracepoints_find(out, event))
			return error_new("the format of tracepoint %s is missing or damaged",
					 event->name);
	return NULL;
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	VEC_FOR_EACH(format, &tracepoints->formats)
		VEC_FREE(&format->fields);
	VEC_FREE(&tracepoints->formats);
	VEC_FREE(&tracepoints->strings);
	map_free(&tracepoints->by_id);
	map_free(&tracepoints->string_by_address);
	arena_free(&tracepoints->storage);
}

const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints,
					  const struct event *event)
{
	uint32_t index = map_get(&tracepoints->by_id, event->attr.config);
	bool found = event->attr.type == PERF_TYPE_TRACEPOINT && index < WANTED;
	return found ? &tracepoints->formats.items[index] : NULL;
}

const char *tracepoints_string_at(const struct tracepoints *tracepoints, uint64_t address)
{
	uint32_t index = map_get(&tracepoints->string_by_address, address);
	return index == MAP_ABSENT ? NULL : tracepoints->strings.items[index];
}

const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint,
						     const char *name)
{
	VEC_FOR_EACH(field, &tracepoint->fields)
		if (strcmp(field->name, name) == 0)
			return field;
	return NULL;
}

bool tracepoint_read_bytes(const struct tracepoint_field *field, struct raw_bytes raw,
			   struct raw_bytes *out)
{
	uint64_t offset = field->offset;
	uint64_t size = field->size;
	if (!raw.bytes || offset + size > raw.size)
		return false;
	if (field->layout == FIELD_DYNAMIC || field->layout == FIELD_RELATIVE) {
		uint32_t place = load_u32(raw.bytes + offset);
		offset = (place & 0xffff) + (field->layout == FIELD_RELATIVE ? offset + size : 0);
		size = place >> 16;
		if (offset + size > raw.size)
			return false;
	} else if (!size) {
		size = raw.size - offset;
	}
	*out = (struct raw_bytes){ raw.bytes + offset, size };
	return true;
}

bool tracepoint_read_number(const struct tracepoint_field *field, struct raw_bytes raw,
			    uint64_t index, uint64_t *out)
{
	struct raw_bytes contents;
	unsigned size = field->item_size;
	if (!tracepoint_read_bytes(field, raw, &contents) || index > UINT32_MAX ||
	    (index + 1) * size > contents.size)
		return false;
	*out = integer_narrow(load_integer(contents.bytes + index * size, size), size,
			      field->is_signed);
	return true;
}
