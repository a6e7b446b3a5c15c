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
	stack_id full; /* in the builder's `tree` */
	frame_id self;
	uint32_t event, node;
	uint64_t samples, period;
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
	VEC(uint32_t) newest_stacks;	 /* for each in `tree`, counted from 1 */
	struct stack_table tree;	 /* all stacks, as `rows` */
	uint64_t *tree_samples;		 /* with their callees' */
	VEC(struct overview_cell) cells; /* of all events, in order; `node` is a stack's number */
	struct map children;
};

/* A counting sort of the event's entries, by thread and then by slice. */
static void add_cells(struct builder *builder, uint32_t event, struct stack_copier *copier)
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

	uint32_t first = builder->stacks.count;
	VEC_FOR_EACH(entry, &source->entries) {
		stack_id full = stack_table_push(&builder->tree, stack_copy(copier, entry->callers),
						 builder->rows[entry->leaf]);
		while (builder->newest_stacks.count <= full)
			VEC_PUSH(&builder->newest_stacks, 0);
		if (builder->newest_stacks.items[full] <= first) {
			VEC_PUSH(&builder->stacks,
				 (struct stack){ full, builder->rows[entry->self], event });
			builder->newest_stacks.items[full] = builder->stacks.count;
		}
		uint32_t number = builder->newest_stacks.items[full] - 1;
		builder->stacks.items[number].samples += entry->samples;
		builder->stacks.items[number].period += entry->period;
		uint16_t thread = builder->threads[entry->task];
		uint16_t slice = (uint16_t)profile->tasks.items[entry->task].slice;
		builder->cells.items[starts[thread * slices + slice]++] =
			(struct overview_cell){ thread, slice, number, entry->samples,
						entry->period };
	}
}

static void gather_stacks(struct builder *builder)
{
	const struct profile *profile = builder->out->profile;
	AUTO(stack_copier_free)
	struct stack_copier copier =
		stack_copier_start(&builder->tree, &profile->stacks, builder->rows);
	for (uint32_t event = 0; event < profile->events.count; event++)
		add_cells(builder, event, &copier);
	stack_table_seal(&builder->tree);
	VEC_FREE(&builder->newest_stacks);

	size_t count = stack_table_size(&builder->tree);
	uint64_t *samples = builder->tree_samples = xcalloc_touched(count, sizeof(*samples));
	VEC_FOR_EACH(stack, &builder->stacks) {
		samples[stack->full] += stack->samples;
		builder->usages[stack->self].self_samples += stack->samples;
	}
	for (stack_id full = (stack_id)count; --full;) {
		struct stack_node node = stack_table_at(&builder->tree, full);
		samples[node.callers] += samples[full];
		builder->usages[node.frame].samples += samples[full];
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
		if (!out->events.items[stack->event].merged_samples)
			continue;
		struct overview_sum *sums = out->events.items[stack->event].sums;
		uint32_t self = builder->usages[stack->self].function ?: OVERVIEW_RARE_FUNCTIONS;
		sums[self].self_samples += stack->samples;
		sums[self].self_period += stack->period;
		if (self == OVERVIEW_RARE_FUNCTIONS)
			sums[self].total_period += stack->period;
		for (stack_id at = stack->full; at;) {
			struct stack_node node = stack_table_at(&builder->tree, at);
			uint32_t function = builder->usages[node.frame].function;
			at = node.callers;
			if (last_stacks[function] != i + 1) /* recursion counts once */
				sums[function].total_period += stack->period;
			last_stacks[function] = i + 1;
		}
	}
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t function)
{
	struct overview *out = builder->out;
	uint32_t node =
		map_get_or_put(&builder->children, pair_key(parent, function), out->nodes.count);
	if (node == out->nodes.count)
		VEC_PUSH(&out->nodes, (struct overview_node){ parent, function });
	return node;
}

/* What is left of a stack that is too rare: its common part, a mark, and the sampled function. */
static uint32_t shorten_stack(struct builder *builder, const struct stack *stack,
			      const uint32_t *kept, uint64_t least_samples)
{
	uint32_t node = stack->full;
	bool loses_self = false;
	for (; node && !kept[node]; node = stack_table_at(&builder->tree, node).callers)
		loses_self |= !frame_is_inlined(frame_table_at(
			builder->frames, stack_table_at(&builder->tree, node).frame));
	node = add_node(builder, kept[node], OVERVIEW_RARE_CALLS);
	if (!loses_self)
		return node;
	const struct usage *self = &builder->usages[stack->self];
	bool is_named = self->function && self->self_samples / LEAF_FACTOR >= least_samples;
	return add_node(builder, node, is_named ? self->function : OVERVIEW_RARE_FUNCTIONS);
}

static void prune_tree(struct builder *builder, uint64_t least_samples)
{
	struct overview *out = builder->out;
	map_free(&builder->children);
	out->nodes.count = 0;
	VEC_PUSH(&out->nodes, (struct overview_node){ 0 });
	size_t count = stack_table_size(&builder->tree);
	AUTO_FREE uint32_t *kept = xcalloc_touched(count, sizeof(*kept));
	for (stack_id full = 1; full < count; full++) {
		if (builder->tree_samples[full] < least_samples)
			continue;
		struct stack_node node = stack_table_at(&builder->tree, full);
		uint32_t function = builder->usages[node.frame].function;
		if (function && (!node.callers || kept[node.callers])) {
			kept[full] = out->nodes.count;
			VEC_PUSH(&out->nodes,
				 (struct overview_node){ kept[node.callers], function });
		}
	}
	VEC_FOR_EACH(event, &out->events)
		event->merged_samples = 0;
	VEC_FOR_EACH(stack, &builder->stacks) {
		stack->node = kept[stack->full];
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
	gather_stacks(&builder);
	name_functions(&builder);
	VEC_FOR_EACH(source, &profile->events)
		start_event(out, source);
	fit_budget(&builder);
	sum_functions(&builder);
	VEC_FREE(&builder.stacks);
	stack_table_free(&builder.tree);
	free(builder.tree_samples);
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
