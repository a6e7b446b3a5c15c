#include "analysis/diff_match.h"

#include "analysis/diff_names.h"
#include "analysis/diff_namesakes.h"
#include "analysis/grouping.h"
#include "binary/linkage.h"

typedef VEC(struct namesake) namesake_list;

static uint32_t *number_symbols(struct matching *matching, int side)
{
	size_t count = frame_table_count(matching->frames[side]);
	uint32_t *numbers = xcalloc(count + 1, sizeof(*numbers));
	AUTO(buffer_free) struct buffer name = { 0 };
	for (frame_id id = 0; id < count; id++) {
		const struct frame *frame = frame_table_at(matching->frames[side], id);
		const char *symbol = frame_symbol(frame);
		numbers[id] = NO_ID;
		if (!symbol)
			continue;
		name.size = 0;
		buffer_add_text(&name, symbol);
		if (binary_kind(frame->binary) != BINARY_JIT)
			name_drop_clone_marks(&name);
		numbers[id] = intern(&matching->names, name.data, name.size);
	}
	return numbers;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct namesake *a = left;
	const struct namesake *b = right;
	int order = COMPARE(pair_key(a->pair, a->symbol), pair_key(b->pair, b->symbol));
	return order ? order : COMPARE(a->origin, b->origin);
}

static void list_frames(namesake_list *out, const struct matching *matching,
			const struct binary_pairs *binaries, uint32_t *const symbols[SIDES])
{
	FOR_EACH_SIDE(side) {
		for (frame_id id = 0; id < frame_table_count(matching->frames[side]); id++) {
			struct namesake one = { frame_table_at(matching->frames[side], id),
						binaries->pair_of[side][id], symbols[side][id], id,
						side };
			if (one.symbol == NO_ID && one.frame->has_function &&
			    binaries->pairs.items[one.pair].is_same_build)
				one.origin = one.frame->function.address + 1;
			VEC_PUSH(out, one);
		}
	}
	VEC_SORT(out, compare_candidates);
}

/* The largest part stands for a function. */
static bool stands_better(const struct frame *a, const struct frame *b)
{
	if (a->function.size != b->function.size)
		return a->function.size > b->function.size;
	return frame_compare(a, b) < 0;
}

static bool names_differ(const struct binary_pair *pair, const struct matched_function *function)
{
	const struct binary *before = pair->binary[SIDE_BEFORE];
	const struct binary *after = pair->binary[SIDE_AFTER];
	if (!before || !after || pair->is_same_build)
		return false;
	if (!function->symbol)
		return binary_state(before) != binary_state(after) ||
		       binary_has_all_names(before) != binary_has_all_names(after);
	FOR_EACH_SIDE(side)
		if (function->frame[side] == NO_ID)
			return binary_state(pair->binary[side]) != BINARY_READ ||
			       binary_has_all_names(pair->binary[side]) <
				       binary_has_all_names(pair->binary[!side]);
	return false;
}

static void add_function(struct matching *matching, const struct binary_pair *pair,
			 const struct namesake *first, const struct namesake *end)
{
	bool has_name = first->symbol != NO_ID;
	struct matched_function function = {
		.symbol = has_name ? intern_key(&matching->names, first->symbol) : NULL,
		.frame = { NO_ID, NO_ID },
		.has_address = !has_name && first->origin,
	};
	for (const struct namesake *one = first; one < end; one++) {
		frame_id *best = &function.frame[one->side];
		if (*best == NO_ID ||
		    stands_better(one->frame, frame_table_at(matching->frames[one->side], *best)))
			*best = one->id;
		matching->function_of[one->side][one->id] = matching->functions.count;
	}
	function.may_be_hidden = names_differ(pair, &function);
	VEC_PUSH(&matching->functions, function);
}

static void add_functions(struct matching *matching, const struct binary_pairs *binaries,
			  const namesake_list *all)
{
	AUTO(namesake_memory_free) struct namesake_memory memory = { 0 };
	for (size_t start = 0, end = 0; start < all->count;) {
		struct namesake *first = &all->items[start];
		const struct binary_pair *pair = &binaries->pairs.items[first->pair];
		while (end < all->count && compare_candidates(first, &all->items[end]) == 0)
			end++;
		if (first->symbol != NO_ID)
			namesakes_tell_apart(&memory, pair, first, end - start);
		for (; start < end; first = &all->items[start]) {
			while (start < end && namesakes_are_one(first, &all->items[start]))
				start++;
			add_function(matching, pair, first, &all->items[start]);
		}
	}
}

void matching_build(struct matching *out, const struct frame_table *before,
		    const struct frame_table *after)
{
	*out = (struct matching){ { before, after } };
	uint32_t *symbols[SIDES];
	FOR_EACH_SIDE(side) {
		symbols[side] = number_symbols(out, side);
		out->function_of[side] =
			xcalloc(frame_table_count(out->frames[side]) + 1, sizeof(uint32_t));
	}
	AUTO(binary_pairs_free) struct binary_pairs binaries = { 0 };
	binary_pairs_build(&binaries, out, symbols);
	namesake_list all = { 0 };
	list_frames(&all, out, &binaries, symbols);
	add_functions(out, &binaries, &all);
	VEC_FREE(&all);
	FOR_EACH_SIDE(side)
		free(symbols[side]);
}

void matching_free(struct matching *matching)
{
	FOR_EACH_SIDE(side)
		free(matching->function_of[side]);
	VEC_FREE(&matching->functions);
	intern_free(&matching->names);
	*matching = (struct matching){ 0 };
}

void matching_find(const struct matching *matching, const char *name, id_list *out)
{
	AUTO(buffer_free) struct buffer plain = { 0 };
	AUTO(buffer_free) struct buffer label = { 0 };
	buffer_add_text(&plain, name);
	name_drop_clone_marks(&plain);
	for (uint32_t function = 0; function < matching->functions.count; function++) {
		const char *text = matching->functions.items[function].symbol;
		if (!text && name[0] == '[') {
			label.size = 0;
			matching_add_label(&label, matching, function);
			text = buffer_string(&label);
		}
		if (text && (strcmp(text, name) == 0 || strcmp(text, buffer_string(&plain)) == 0))
			VEC_PUSH(out, function);
	}
}

static int compare_addresses(const void *left, const void *right, void *context)
{
	const struct frame *a = frame_table_at(context, *(const frame_id *)left);
	const struct frame *b = frame_table_at(context, *(const frame_id *)right);
	int order = COMPARE(a->function.start, b->function.start);
	return order ? order : frame_compare(a, b);
}

void matching_frames(const struct matching *matching, uint32_t function, enum diff_side side,
		     frame_list *out)
{
	size_t start = out->count;
	for (frame_id id = 0; id < frame_table_count(matching->frames[side]); id++)
		if (matching->function_of[side][id] == function)
			VEC_PUSH(out, id);
	if (out->count > start)
		qsort_r(out->items + start, out->count - start, sizeof(frame_id), compare_addresses,
			(void *)matching->frames[side]);
}

const struct frame *matching_frame(const struct matching *matching, uint32_t function,
				   enum diff_side side)
{
	const frame_id *frames = matching->functions.items[function].frame;
	int seen = frames[side] == NO_ID ? !side : (int)side;
	return frame_table_at(matching->frames[seen], frames[seen]);
}

void matching_add_label(struct buffer *out, const struct matching *matching, uint32_t function)
{
	const struct matched_function *matched = &matching->functions.items[function];
	if (matched->has_address)
		frame_add_label(out, matching_frame(matching, function, SIDE_AFTER));
	else
		buffer_add_text(out, matched->symbol ? matched->symbol : "[unknown]");
}
