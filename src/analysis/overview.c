#include "analysis/overview.h"

#include "analysis/export.h"
#include "analysis/grouping.h"
#include "base/map.h"

/* Sizes as JSON. */
enum {
	FUNCTIONS_BUDGET = 1300 * 1000,
	STACKS_BUDGET = 2600 * 1000,
	FUNCTION_BYTES = 8,
	SUM_BYTES = 16,
	NODE_BYTES = 8,
	CELL_BYTES = 8,
	PERIOD_BYTES = 8,
};

enum {
	LONGEST_NAME = 1000,
	FEWEST_SLICES = 50,
	/* A sampled function outlives its stack if it has this many times the least samples. */
	LEAF_FACTOR = 8,
};

/* One of the distinct stacks of an event. */
struct stack {
	const struct profile_entry *entry;
	uint32_t event, full_node, node;
	uint64_t samples, period;
};

struct full_node {
	uint32_t parent;
	frame_id frame;
	uint64_t samples;
};

struct usage {
	uint64_t samples, self_samples;
	uint32_t function; /* OVERVIEW_RARE_CALLS if it is left out */
};

struct builder {
	struct overview *out;
	const struct frame_table *frames;
	size_t frame_count;   /* at the start, since other threads may add frames to the table */
	frame_id *rows;	      /* for each frame, the one that stands for it, as in a report */
	struct usage *usages; /* by frame */
	uint16_t *threads;    /* by task */
	VEC(struct stack) stacks;
	VEC(struct full_node) tree;
	VEC(struct overview_cell) cells; /* of all events, in order; `node` is a stack's number */
	struct map children;
};

/* A counting sort of the event's entries, by thread and then by slice. */
static void add_cells(struct builder *builder, uint32_t event)
{
	const struct profile *profile = builder->out->profile;
	const struct event_profile *source = &profile->events.items[event];
	size_t slices = profile->slices.count;
	size_t groups = builder->out->threads.count * slices;
	AUTO_FREE size_t *starts = xcalloc(groups + 1, sizeof(*starts));
	VEC_FOR_EACH(entry, &source->entries)
		starts[builder->threads[entry->task] * slices +
		       profile->tasks.items[entry->task].slice + 1]++;
	starts[0] = builder->cells.count;
	for (size_t i = 0; i < groups; i++)
		starts[i + 1] += starts[i];
	VEC_RESERVE(&builder->cells, starts[groups]);
	builder->cells.count = starts[groups];

	AUTO(intern_free) struct intern_table seen = { 0 };
	uint32_t first = builder->stacks.count;
	VEC_FOR_EACH(entry, &source->entries) {
		uint32_t number =
			first + intern(&seen, entry->frames, entry->depth * sizeof(frame_id));
		if (number >= builder->stacks.count)
			VEC_PUSH(&builder->stacks, (struct stack){ entry, event });
		builder->stacks.items[number].samples += entry->samples;
		builder->stacks.items[number].period += entry->period;
		uint16_t thread = builder->threads[entry->task];
		uint16_t slice = (uint16_t)profile->tasks.items[entry->task].slice;
		builder->cells.items[starts[thread * slices + slice]++] =
			(struct overview_cell){ thread, slice, number, entry->samples,
						entry->period };
	}
}

static void build_full_tree(struct builder *builder)
{
	AUTO(map_free) struct map children = { 0 };
	VEC_PUSH(&builder->tree, (struct full_node){ 0 });
	VEC_FOR_EACH(stack, &builder->stacks) {
		uint32_t node = 0;
		for (uint32_t level = stack->entry->depth; level--;) {
			frame_id frame = builder->rows[stack->entry->frames[level]];
			uint32_t child = map_get(&children, pair_key(node, frame));
			if (child == MAP_ABSENT) {
				child = builder->tree.count;
				map_put(&children, pair_key(node, frame), child);
				VEC_PUSH(&builder->tree, (struct full_node){ node, frame });
			}
			node = child;
			builder->tree.items[node].samples += stack->samples;
			builder->usages[frame].samples += stack->samples;
		}
		stack->full_node = node;
		builder->usages[builder->rows[stack->entry->self]].self_samples += stack->samples;
	}
}

static enum code_kind kind_of(const struct frame *frame)
{
	if (frame->is_truncation)
		return CODE_MARK;
	if (frame_is_inlined(frame))
		return CODE_INLINED;
	if (frame->in_kernel)
		return CODE_KERNEL;
	return frame->binary && binary_kind(frame->binary) == BINARY_JIT ? CODE_JIT : CODE_USER;
}

static int compare_usages(const void *left, const void *right, void *context)
{
	const struct usage *usages = context;
	return COMPARE(usages[*(const frame_id *)right].samples,
		       usages[*(const frame_id *)left].samples);
}

/* The most sampled first, for as long as there is room. */
static void name_functions(struct builder *builder)
{
	struct overview *out = builder->out;
	VEC_PUSH(&out->functions, (struct overview_function){ "[rare calls]", NULL, CODE_MARK });
	VEC_PUSH(&out->functions,
		 (struct overview_function){ "[rare functions]", NULL, CODE_MARK });
	frame_list used = { 0 };
	for (frame_id id = 0; id < builder->frame_count; id++)
		if (builder->usages[id].samples)
			VEC_PUSH(&used, id);
	if (used.count)
		qsort_r(used.items, used.count, sizeof(frame_id), compare_usages, builder->usages);

	AUTO(buffer_free) struct buffer name = { 0 };
	size_t bytes = 0;
	for (size_t i = 0; i < used.count && bytes < FUNCTIONS_BUDGET; i++) {
		const struct frame *frame = frame_table_at(builder->frames, used.items[i]);
		name.size = 0;
		export_add_frame_name(&name, frame);
		if (name.size > LONGEST_NAME) {
			name.size = LONGEST_NAME;
			buffer_add_text(&name, "…");
		}
		bytes += name.size + FUNCTION_BYTES + SUM_BYTES * out->profile->events.count;
		builder->usages[used.items[i]].function = out->functions.count;
		VEC_PUSH(&out->functions, (struct overview_function){
						  intern_string(&out->names, buffer_string(&name)),
						  frame_dso(frame), kind_of(frame) });
	}
	out->functions_left_out = used.count + OVERVIEW_MARKS - out->functions.count;
	VEC_FREE(&used);
}

static void start_event(struct overview *out, const struct event_profile *source)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	export_add_event_name(&name, source->event);
	struct overview_event event = {
		source,
		intern_string(&out->names, buffer_string(&name)),
		.sums = xcalloc(out->functions.count, sizeof(struct overview_sum)),
	};
	size_t lead = 0; /* a majority vote */
	VEC_FOR_EACH(entry, &source->entries) {
		if (!lead)
			event.usual_period = entry->period / entry->samples;
		lead = entry->period == entry->samples * event.usual_period ? lead + 1
									    : lead - !!lead;
	}
	VEC_PUSH(&out->events, event);
}

static void sum_functions(struct builder *builder)
{
	struct overview *out = builder->out;
	AUTO_FREE size_t *last_stacks = xcalloc(out->functions.count, sizeof(*last_stacks));
	for (size_t i = 0; i < builder->stacks.count; i++) {
		const struct stack *stack = &builder->stacks.items[i];
		const struct profile_entry *entry = stack->entry;
		struct overview_sum *sums = out->events.items[stack->event].sums;
		uint32_t self = builder->usages[builder->rows[entry->self]].function
					?: OVERVIEW_RARE_FUNCTIONS;
		sums[self].self_samples += stack->samples;
		sums[self].self_period += stack->period;
		if (self == OVERVIEW_RARE_FUNCTIONS)
			sums[self].total_period += stack->period;
		for (uint32_t level = 0; level < entry->depth; level++) {
			uint32_t function =
				builder->usages[builder->rows[entry->frames[level]]].function;
			if (last_stacks[function] != i + 1) /* recursion counts once */
				sums[function].total_period += stack->period;
			last_stacks[function] = i + 1;
		}
	}
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t function)
{
	struct overview *out = builder->out;
	uint32_t node = map_get(&builder->children, pair_key(parent, function));
	if (node != MAP_ABSENT)
		return node;
	map_put(&builder->children, pair_key(parent, function), out->nodes.count);
	VEC_PUSH(&out->nodes, (struct overview_node){ parent, function });
	return out->nodes.count - 1;
}

/* What is left of a stack that is too rare: its common part, a mark, and the sampled function. */
static uint32_t shorten_stack(struct builder *builder, const struct stack *stack,
			      const uint32_t *kept, uint64_t least_samples)
{
	uint32_t node = stack->full_node;
	bool loses_self = false;
	for (; node && !kept[node]; node = builder->tree.items[node].parent)
		loses_self |= !frame_is_inlined(
			frame_table_at(builder->frames, builder->tree.items[node].frame));
	node = add_node(builder, kept[node], OVERVIEW_RARE_CALLS);
	if (!loses_self)
		return node;
	const struct usage *self = &builder->usages[builder->rows[stack->entry->self]];
	bool is_named = self->function && self->self_samples / LEAF_FACTOR >= least_samples;
	return add_node(builder, node, is_named ? self->function : OVERVIEW_RARE_FUNCTIONS);
}

static void prune_tree(struct builder *builder, uint64_t least_samples)
{
	struct overview *out = builder->out;
	map_free(&builder->children);
	builder->children = (struct map){ 0 };
	out->nodes.count = 0;
	VEC_PUSH(&out->nodes, (struct overview_node){ 0 });
	AUTO_FREE uint32_t *kept = xcalloc(builder->tree.count, sizeof(*kept));
	for (size_t i = 1; i < builder->tree.count; i++) {
		const struct full_node *node = &builder->tree.items[i];
		uint32_t function = builder->usages[node->frame].function;
		if (function && node->samples >= least_samples &&
		    (!node->parent || kept[node->parent])) {
			kept[i] = out->nodes.count;
			VEC_PUSH(&out->nodes,
				 (struct overview_node){ kept[node->parent], function });
		}
	}
	VEC_FOR_EACH(event, &out->events)
		event->merged_samples = 0;
	VEC_FOR_EACH(stack, &builder->stacks) {
		stack->node = kept[stack->full_node];
		if (stack->node)
			continue;
		stack->node = shorten_stack(builder, stack, kept, least_samples);
		out->events.items[stack->event].merged_samples += stack->samples;
	}
}

/* Makes one slice of each `1 << halvings`. Returns the size of the result. */
static size_t merge_cells(struct builder *builder, unsigned halvings)
{
	struct overview *out = builder->out;
	AUTO_FREE uint32_t *places = xcalloc(out->nodes.count, sizeof(*places));
	size_t bytes = out->nodes.count * NODE_BYTES;
	VEC_FOR_EACH(event, &out->events)
		event->cells.count = 0;
	VEC_FOR_EACH(next, &builder->cells) {
		const struct stack *stack = &builder->stacks.items[next->node];
		struct overview_event *event = &out->events.items[stack->event];
		struct overview_cell cell = *next;
		cell.node = stack->node;
		cell.slice >>= halvings;
		uint32_t place = places[cell.node];
		struct overview_cell *same =
			place < event->cells.count ? &event->cells.items[place] : NULL;
		if (same && same->node == cell.node && same->thread == cell.thread &&
		    same->slice == cell.slice) {
			same->samples += cell.samples;
			same->period += cell.period;
			continue;
		}
		places[cell.node] = event->cells.count;
		VEC_PUSH(&event->cells, cell);
	}
	VEC_FOR_EACH(event, &out->events)
		VEC_FOR_EACH(cell, &event->cells)
			bytes += CELL_BYTES + (cell->period == cell->samples * event->usual_period
						       ? 0
						       : PERIOD_BYTES);
	return bytes;
}

/* Gives up detail in time first, and then the rarest stacks. */
static void fit_budget(struct builder *builder)
{
	struct time_slices *slices = &builder->out->slices;
	uint64_t least_samples = 1;
	unsigned halvings = 0;
	prune_tree(builder, least_samples);
	while (merge_cells(builder, halvings) > STACKS_BUDGET &&
	       least_samples <= builder->out->profile->quality.samples) {
		if (slices->count / 2 >= FEWEST_SLICES) {
			slices->count = howmany(slices->count, 2);
			slices->width *= 2;
			halvings++;
		} else {
			least_samples *= 2;
			prune_tree(builder, least_samples);
		}
	}
}

static frame_id *group_frames(const struct profile *profile)
{
	struct report report = { profile, profile->replay->frames };
	error_free(sort_keys_parse("dso,symbol", &report.options.keys));
	report_group_frames(&report);
	return report.row_frames;
}

void overview_build(struct overview *out, const struct profile *profile,
		    const struct sample_filter *filter)
{
	*out = (struct overview){ profile, export_duration(profile, filter), profile->slices };
	const struct frame_table *frames = profile->replay->frames;
	size_t frame_count = frame_table_count(frames);
	AUTO_FREE frame_id *rows = group_frames(profile);
	AUTO_FREE struct usage *usages = xcalloc(frame_count + 1, sizeof(*usages));
	AUTO_FREE uint16_t *threads = overview_group_threads(out);
	struct builder builder = { out, frames, frame_count, rows, usages, threads };
	for (uint32_t event = 0; event < profile->events.count; event++)
		add_cells(&builder, event);
	build_full_tree(&builder);
	name_functions(&builder);
	VEC_FOR_EACH(source, &profile->events)
		start_event(out, source);
	sum_functions(&builder);
	fit_budget(&builder);
	VEC_FREE(&builder.stacks);
	VEC_FREE(&builder.tree);
	VEC_FREE(&builder.cells);
	map_free(&builder.children);
}

void overview_free(struct overview *overview)
{
	VEC_FOR_EACH(event, &overview->events) {
		VEC_FREE(&event->cells);
		free(event->sums);
	}
	VEC_FREE(&overview->events);
	VEC_FREE(&overview->functions);
	VEC_FREE(&overview->threads);
	VEC_FREE(&overview->nodes);
	intern_free(&overview->names);
}
