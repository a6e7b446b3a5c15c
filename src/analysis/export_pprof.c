#include "analysis/export_pprof.h"

#include "base/map.h"
#include "base/text.h"
#include "binary/identity.h"
#include "binary/source.h"

/* Each file gets a window of addresses of its own, wherever and however often it was mapped. */
enum {
	WINDOW_BITS = 36,
	PAGE_MASK = 0xfff
};

struct usage {
	struct binary *binary;
	uint64_t samples;
};

struct builder {
	struct pprof *out;
	const struct frame_table *frames;
	bool with_inlines;
	uint32_t *mapping_ids; /* by binary */
	struct map texts;      /* from pointers that last */
	struct map named;      /* from frame_key() to an index into `names` */
	VEC(struct pprof_function) names;
	struct buffer name, printable, location;
};

/* Takes the text in `name`. Protocol buffers allow only valid UTF-8. */
static uint32_t take_name(struct builder *builder)
{
	struct buffer *text = &builder->printable;
	text->size = 0;
	text_add_printable(text, buffer_string(&builder->name), builder->name.size);
	builder->name.size = 0;
	return intern(&builder->out->strings, buffer_string(text), text->size);
}

/* `text` must stay in place. */
static uint32_t number_text(struct builder *builder, const char *text)
{
	uint32_t number = map_get(&builder->texts, (uintptr_t)text);
	if (number == MAP_ABSENT) {
		buffer_add_text(&builder->name, text);
		number = take_name(builder);
		map_put(&builder->texts, (uintptr_t)text, number);
	}
	return number;
}

static int compare_usage(const void *left, const void *right)
{
	const struct usage *a = left;
	const struct usage *b = right;
	return COMPARE(b->samples, a->samples)
		       ?: COMPARE(binary_index(a->binary), binary_index(b->binary));
}

static void add_mapping(struct builder *builder, const struct binary *binary)
{
	const struct build_id *id = binary_build_id(binary);
	struct pprof_mapping mapping = { .path = number_text(builder, binary_path(binary)) };
	if (id->size && !id->is_content_hash) {
		buffer_add_text(&builder->name, build_id_text(id).text);
		mapping.build_id = take_name(builder);
	}
	/* Otherwise pprof would take names from whatever build is at that path now. */
	mapping.has_functions = !mapping.build_id;
	VEC_PUSH(&builder->out->mappings, mapping);
	builder->mapping_ids[binary_index(binary)] = builder->out->mappings.count;
}

/* The busiest comes first, because pprof names the profile after it. Marks the frames in use. */
static void add_mappings(struct builder *builder)
{
	struct pprof *out = builder->out;
	const struct binary_set *binaries = out->profile->replay->binaries;
	VEC(struct usage) usages = { 0 };
	for (size_t i = 0; i < binary_set_count(binaries); i++)
		VEC_PUSH(&usages, (struct usage){ binary_set_at(binaries, i) });
	size_t count = frame_table_count(builder->frames);
	AUTO_FREE uint64_t *samples = xcalloc(count, sizeof(*samples));
	VEC_FOR_EACH(entry, &out->source->entries)
		for (uint32_t i = 0; i < entry->depth; i++)
			samples[entry->frames[i]] += entry->samples;
	for (frame_id id = 0; id < count; id++) {
		const struct binary *binary = frame_table_at(builder->frames, id)->binary;
		out->frame_locations[id] = samples[id] != 0;
		if (binary && usages.items)
			usages.items[binary_index(binary)].samples += samples[id];
	}
	VEC_SORT(&usages, compare_usage);
	VEC_FOR_EACH(usage, &usages)
		if (usage->samples)
			add_mapping(builder, usage->binary);
	VEC_FREE(&usages);
}

/* Only an offset into a file means anything elsewhere, and the others may be the kernel's secret.
 */
static bool has_address(const struct frame *frame)
{
	return frame->binary && !frame->in_kernel && !(frame->offset >> WINDOW_BITS) &&
	       (binary_kind(frame->binary) == BINARY_FILE ||
		binary_kind(frame->binary) == BINARY_VDSO);
}

/* Widens the mapping to hold the offset, and returns its address there. */
static uint64_t place_offset(struct pprof_mapping *mapping, uint64_t id, uint64_t offset)
{
	uint64_t window = id << WINDOW_BITS;
	uint64_t page = offset & ~(uint64_t)PAGE_MASK;
	mapping->file_offset = mapping->limit ? MIN(mapping->file_offset, page) : page;
	mapping->start = window + mapping->file_offset;
	mapping->limit = MAX(mapping->limit, window + page + PAGE_MASK + 1);
	return window + offset;
}

static struct pprof_function name_function(struct builder *builder, const struct frame *frame)
{
	uint32_t index = map_get(&builder->named, frame_key(frame));
	if (index != MAP_ABSENT)
		return builder->names.items[index];
	export_add_frame_name(&builder->name, frame);
	struct pprof_function function = { take_name(builder) };
	if (frame_has_name(frame)) {
		binary_function_raw_name(frame->binary, frame->function.id, &builder->name);
		function.system_name = take_name(builder);
	}
	map_put(&builder->named, frame_key(frame), builder->names.count);
	VEC_PUSH(&builder->names, function);
	return function;
}

static void add_line(struct builder *builder, struct pprof_function function,
		     struct source_line place)
{
	function.file = place.file ? number_text(builder, place.file) : 0;
	struct pprof_line line = {
		intern(&builder->out->functions, &function, sizeof(function)) + 1, place.line
	};
	buffer_add(&builder->location, &line, sizeof(line));
}

/* Returns whether the source is known. */
static bool add_lines(struct builder *builder, const struct frame *frame)
{
	struct binary *binary = frame->binary;
	struct source_line place = { 0 };
	bool has_source = binary && binary_find_line(binary, frame->offset, &place);
	for (const struct inline_call *call = has_source ? binary_find_inline(binary, frame->offset)
							 : NULL;
	     call; call = inline_call_outer(call)) {
		if (builder->with_inlines) {
			uint32_t name = number_text(builder, inline_call_name(binary, call));
			add_line(builder, (struct pprof_function){ name }, place);
		}
		place = inline_call_site(binary, call);
	}
	/* A bare address is what a server with the debug file knows to look up. */
	if (has_source || frame_has_name(frame) || !has_address(frame))
		add_line(builder, name_function(builder, frame), place);
	return has_source;
}

static uint32_t end_location(struct builder *builder, uint32_t mapping, uint64_t address)
{
	struct buffer *bytes = &builder->location;
	struct pprof_location head = { address, mapping,
				       (bytes->size - sizeof(head)) / sizeof(struct pprof_line) };
	memcpy(bytes->data, &head, sizeof(head));
	return intern(&builder->out->locations, bytes->data, bytes->size) + 1;
}

static uint32_t add_location(struct builder *builder, const struct frame *frame)
{
	builder->location.size = 0;
	buffer_repeat(&builder->location, 0, sizeof(struct pprof_location));
	bool has_source = add_lines(builder, frame);
	if (!frame->binary)
		return end_location(builder, 0, 0);
	uint32_t id = builder->mapping_ids[binary_index(frame->binary)];
	struct pprof_mapping *mapping = &builder->out->mappings.items[id - 1];
	mapping->has_lines |= has_source;
	mapping->has_functions |= builder->location.size > sizeof(struct pprof_location);
	return end_location(builder, id,
			    has_address(frame) ? place_offset(mapping, id, frame->offset) : 0);
}

static void add_tasks(struct builder *builder)
{
	struct pprof *out = builder->out;
	out->thread_key = number_text(builder, "thread");
	out->pid_key = number_text(builder, "pid");
	out->tid_key = number_text(builder, "tid");
	out->thread_names = xcalloc(out->profile->tasks.count, sizeof(*out->thread_names));
	VEC_FOR_EACH(task, &out->profile->tasks) {
		export_add_thread_name(&builder->name, task);
		out->thread_names[task - out->profile->tasks.items] = take_name(builder);
	}
}

static void add_units(struct builder *builder)
{
	struct pprof *out = builder->out;
	const struct event_profile *source = out->source;
	out->samples.type = number_text(builder, "samples");
	out->samples.unit = number_text(builder, "count");
	if (source->time_basis == TIME_MEASURED) {
		out->weight.type = number_text(builder, "cpu");
		out->weight.unit = number_text(builder, "nanoseconds");
	} else {
		export_add_event_name(&builder->name, source->event);
		out->weight = (struct pprof_unit){ take_name(builder), out->samples.unit };
	}
	out->period = source->samples ? source->period / source->samples : 0;
}

void pprof_build(struct pprof *out, const struct profile *profile,
		 const struct event_profile *source, bool with_inlines)
{
	const struct replay *replay = profile->replay;
	size_t count = frame_table_count(replay->frames);
	*out = (struct pprof){ profile, source,
			       .frame_locations = xcalloc(count, sizeof(*out->frame_locations)) };
	AUTO_FREE uint32_t *ids = xcalloc(binary_set_count(replay->binaries), sizeof(*ids));
	struct builder builder = { out, replay->frames, with_inlines, ids };
	number_text(&builder, ""); /* pprof wants it first */
	add_units(&builder);
	add_tasks(&builder);
	add_mappings(&builder);
	for (frame_id id = 0; id < count; id++)
		if (out->frame_locations[id])
			out->frame_locations[id] =
				add_location(&builder, frame_table_at(replay->frames, id));
	map_free(&builder.texts);
	map_free(&builder.named);
	VEC_FREE(&builder.names);
	buffer_free(&builder.name);
	buffer_free(&builder.printable);
	buffer_free(&builder.location);
}

void pprof_free(struct pprof *pprof)
{
	intern_free(&pprof->strings);
	intern_free(&pprof->functions);
	intern_free(&pprof->locations);
	VEC_FREE(&pprof->mappings);
	free(pprof->frame_locations);
	free(pprof->thread_names);
}
