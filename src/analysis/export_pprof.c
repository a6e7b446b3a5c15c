#include "analysis/export_pprof.h"

#include "base/parallel.h"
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

/* What a location is made from. */
struct site {
	frame_id frame;
	uint64_t offset;
};

struct pprof_builder {
	struct pprof *out;
	const struct frame_table *frames;
	bool with_inlines;
	VEC(struct site) sites;
	struct map site_by_offset, site_by_function;
	VEC(struct usage) usages;  /* by binary, until they are ranked */
	uint32_t *mapping_ids;	   /* by binary */
	uint32_t *plain_functions; /* by frame: its id as a function without a file, or 0 */
	struct map texts;	   /* from pointers that last */
	struct map named;	   /* from frame_key() to an index into `names` */
	VEC(struct pprof_function) names;
	struct buffer name, printable;
};

/* Takes the text in `name`. Protocol buffers allow only valid UTF-8. */
static uint32_t take_name(struct pprof_builder *builder)
{
	struct buffer *text = &builder->printable;
	text->size = 0;
	text_add_printable(text, buffer_string(&builder->name), builder->name.size);
	builder->name.size = 0;
	return intern(&builder->out->strings, buffer_string(text), text->size);
}

/* `text` must stay in place. */
static uint32_t number_text(struct pprof_builder *builder, const char *text)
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

static void add_mapping(struct pprof_builder *builder, const struct binary *binary)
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

/* The busiest comes first, because pprof names the profile after it. */
static void add_mappings(struct pprof_builder *builder)
{
	VEC_SORT(&builder->usages, compare_usage);
	VEC_FOR_EACH(usage, &builder->usages)
		if (usage->samples)
			add_mapping(builder, usage->binary);
}

/* Only an offset into a file means anything elsewhere, and a kernel's addresses are secret. */
static bool has_address(const struct frame *frame, uint64_t offset)
{
	return frame->binary && !frame->in_kernel && !(offset >> WINDOW_BITS) &&
	       (binary_kind(frame->binary) == BINARY_FILE ||
		binary_kind(frame->binary) == BINARY_VDSO);
}

/* Returns its id. Without an address or a line to tell them apart, a function has one location. */
static uint32_t number_site(struct pprof_builder *builder, struct site site, uint64_t samples)
{
	const struct frame *frame = frame_table_at(builder->frames, site.frame);
	uint32_t binary = frame->binary ? binary_index(frame->binary) : 0;
	bool is_split = has_address(frame, site.offset) ||
			(frame->in_kernel && frame->binary && binary_has_dwarf(frame->binary));
	uint32_t next = (uint32_t)builder->sites.count + 1;
	uint32_t id = is_split ? map_get_or_put(&builder->site_by_offset,
						pair_key(binary, (uint32_t)site.offset), next)
			       : map_get_or_put(&builder->site_by_function, frame_key(frame), next);
	if (id == next)
		VEC_PUSH(&builder->sites, site);
	if (frame->binary)
		builder->usages.items[binary].samples += samples;
	return id;
}

static void number_sites(struct pprof_builder *builder)
{
	struct pprof *out = builder->out;
	const struct stack_table *stacks = &out->profile->stacks;
	const entry_list *entries = &out->source->entries;
	AUTO_FREE uint64_t *samples = xcalloc_touched(stack_table_size(stacks), sizeof(*samples));
	for (size_t i = 0; i < entries->count; i++) {
		const struct profile_entry *entry = &entries->items[i];
		out->leaf_locations[i] = number_site(
			builder, (struct site){ entry->leaf, entry->offset }, entry->samples);
		samples[entry->callers] += entry->samples;
	}
	for (stack_id stack = (stack_id)stack_table_size(stacks); --stack;) {
		struct stack_node node = stack_table_at(stacks, stack);
		samples[node.callers] += samples[stack];
		if (samples[stack])
			out->caller_locations[node.frame] = number_site(
				builder,
				(struct site){
					node.frame,
					frame_table_at(builder->frames, node.frame)->offset },
				samples[stack]);
	}
	map_free(&builder->site_by_offset);
	map_free(&builder->site_by_function);
}

/* While one thread numbers the sites, another opens the debug information. */
static struct error *prepare(void *context, UNUSED unsigned worker, size_t job)
{
	struct pprof_builder *builder = context;
	if (job) {
		const struct binary_set *binaries = builder->out->profile->replay->binaries;
		for (size_t i = 0; i < binary_set_count(binaries); i++)
			if (binary_state(binary_set_at(binaries, i)) == BINARY_READ)
				binary_has_dwarf(binary_set_at(binaries, i));
	} else {
		number_sites(builder);
		frame_table_read_names(builder->frames);
	}
	return NULL;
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

static struct pprof_function name_function(struct pprof_builder *builder, const struct frame *frame)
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

static uint32_t number_function(struct pprof_builder *builder, struct pprof_function function,
				const char *file)
{
	function.file = file ? number_text(builder, file) : 0;
	return intern(&builder->out->functions, &function, sizeof(function)) + 1;
}

static void add_line(struct pprof_builder *builder, struct pprof_function function,
		     struct source_line place)
{
	VEC_PUSH(&builder->out->lines,
		 (struct pprof_line){ number_function(builder, function, place.file), place.line });
}

/* Returns whether the source is known. */
static bool add_lines(struct pprof_builder *builder, struct site site)
{
	const struct frame *frame = frame_table_at(builder->frames, site.frame);
	struct binary *binary = frame->binary;
	struct source_line place;
	if (binary && binary_find_line(binary, site.offset, &place)) {
		for (const struct inline_call *call = binary_find_inline(binary, site.offset); call;
		     call = inline_call_outer(call)) {
			if (builder->with_inlines) {
				uint32_t name =
					number_text(builder, inline_call_name(binary, call));
				add_line(builder, (struct pprof_function){ name }, place);
			}
			place = inline_call_site(binary, call);
		}
		add_line(builder, name_function(builder, frame), place);
		return true;
	}
	/* A bare address is what a server with the debug file knows to look up. */
	if (!frame_has_name(frame) && has_address(frame, site.offset))
		return false;
	uint32_t *function = &builder->plain_functions[site.frame];
	if (!*function)
		*function = number_function(builder, name_function(builder, frame), NULL);
	VEC_PUSH(&builder->out->lines, (struct pprof_line){ *function });
	return false;
}

static void add_location(struct pprof_builder *builder, struct site site)
{
	struct pprof *out = builder->out;
	const struct frame *frame = frame_table_at(builder->frames, site.frame);
	size_t first_line = out->lines.count;
	bool has_source = add_lines(builder, site);
	struct pprof_location location = { .lines_end = (uint32_t)out->lines.count };
	if (frame->binary) {
		location.mapping = builder->mapping_ids[binary_index(frame->binary)];
		struct pprof_mapping *mapping = &out->mappings.items[location.mapping - 1];
		mapping->has_lines |= has_source;
		mapping->has_functions |= out->lines.count > first_line;
		if (has_address(frame, site.offset))
			location.address = place_offset(mapping, location.mapping, site.offset);
	}
	VEC_PUSH(&out->locations, location);
}

static void add_tasks(struct pprof_builder *builder)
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

static void add_units(struct pprof_builder *builder)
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

void pprof_build_samples(struct pprof *out, const struct profile *profile,
			 const struct event_profile *source, bool with_inlines)
{
	const struct replay *replay = profile->replay;
	size_t frames = frame_table_count(replay->frames);
	size_t binaries = binary_set_count(replay->binaries);
	struct pprof_builder *builder = xmalloc(sizeof(*builder));
	*builder = (struct pprof_builder){ out, replay->frames, with_inlines,
					   .mapping_ids = xcalloc(binaries, sizeof(uint32_t)),
					   .plain_functions = xcalloc(frames, sizeof(uint32_t)) };
	*out = (struct pprof){ profile, source,
			       .leaf_locations = xcalloc(source->entries.count, sizeof(uint32_t)),
			       .caller_locations = xcalloc(frames, sizeof(uint32_t)),
			       .builder = builder };
	for (size_t i = 0; i < binaries; i++)
		VEC_PUSH(&builder->usages, (struct usage){ binary_set_at(replay->binaries, i) });
	error_free(parallel_run(2, prepare, NULL, builder));
	number_text(builder, ""); /* pprof wants it first */
	add_units(builder);
	add_tasks(builder);
}

void pprof_build_tables(struct pprof *pprof)
{
	struct pprof_builder *builder = pprof->builder;
	add_mappings(builder);
	VEC_RESERVE(&pprof->locations, builder->sites.count);
	VEC_FOR_EACH(site, &builder->sites)
		add_location(builder, *site);
	VEC_FREE(&builder->sites);
}

static void builder_free(struct pprof_builder *builder)
{
	VEC_FREE(&builder->sites);
	VEC_FREE(&builder->usages);
	free(builder->mapping_ids);
	free(builder->plain_functions);
	map_free(&builder->texts);
	map_free(&builder->named);
	VEC_FREE(&builder->names);
	buffer_free(&builder->name);
	buffer_free(&builder->printable);
	free(builder);
}

void pprof_free(struct pprof *pprof)
{
	builder_free(pprof->builder);
	intern_free(&pprof->strings);
	intern_free(&pprof->functions);
	VEC_FREE(&pprof->locations);
	VEC_FREE(&pprof->lines);
	VEC_FREE(&pprof->mappings);
	free(pprof->leaf_locations);
	free(pprof->caller_locations);
	free(pprof->thread_names);
}
