#include "analysis/diff_namesakes.h"

#include "analysis/diff_names.h"
#include "binary/linkage.h"
#include "binary/source.h"

enum {
	/* A larger symbol table is read only once its samples show that a name is in doubt. */
	SMALL_TABLE = 20000,
	MOST_BY_FILE = 256, /* namesakes, since each is compared with all others */
};

/* The kinds of evidence, as the upper half of an origin. */
enum {
	BY_NOTHING,
	BY_ID,
	BY_RANK,
	BY_SPELLING,
	BY_FILE
};

/* All of a binary's functions, since a namesake that was never sampled still takes a rank. */
struct census {
	struct intern_table spellings;
	VEC(uint32_t) counts; /* by spelling */
	uint32_t *ranks;      /* for each function, how many of its spelling lie before it */
};

static void read_spelling(struct buffer *out, struct binary *binary, uint32_t id)
{
	binary_linkage_name(binary, id, out);
	name_drop_unique_marks(out);
}

static const struct census *census_of(struct namesake_memory *memory, int side,
				      struct binary *binary)
{
	uint64_t key = pair_key(side, binary_index(binary));
	uint32_t known = map_get(&memory->census_of, key);
	if (known != MAP_ABSENT)
		return memory->censuses.items[known];
	struct census *census = xcalloc(1, sizeof(*census));
	map_put(&memory->census_of, key, memory->censuses.count);
	VEC_PUSH(&memory->censuses, census);
	uint32_t count = binary_symbol_count(binary);
	census->ranks = xcalloc(count + 1, sizeof(*census->ranks));
	VEC_RESERVE(&census->counts, 1);
	for (uint32_t id = 0; id < count; id++) {
		read_spelling(&memory->text, binary, id);
		uint32_t spelling =
			intern(&census->spellings, buffer_string(&memory->text), memory->text.size);
		if (spelling == census->counts.count)
			VEC_PUSH(&census->counts, 0);
		census->ranks[id] = census->counts.items[spelling]++;
	}
	return census;
}

static uint32_t count_spelled(struct namesake_memory *memory, int side, struct binary *binary,
			      uint32_t name)
{
	const struct census *census = census_of(memory, side, binary);
	uint32_t found = intern_find(&census->spellings, intern_key(&memory->names, name),
				     intern_key_size(&memory->names, name));
	return found == UINT32_MAX ? 0 : census->counts.items[found];
}

static uint32_t number_text(struct namesake_memory *memory)
{
	return intern(&memory->names, buffer_string(&memory->text), memory->text.size);
}

static int compare_namesakes(const void *left, const void *right)
{
	const struct namesake *a = left;
	const struct namesake *b = right;
	if (!namesakes_are_one(a, b))
		return a->stem != b->stem ? COMPARE(a->stem, b->stem)
					  : COMPARE(a->origin, b->origin);
	if (a->spelling != b->spelling)
		return COMPARE(a->spelling, b->spelling);
	return COMPARE(pair_key(a->side, a->frame->function.id),
		       pair_key(b->side, b->frame->function.id));
}

/* Whether those of one stem, in sorted order, include two functions that are spelled alike. */
static bool has_twins(struct namesake_memory *memory, const struct binary_pair *pair,
		      const struct namesake *first, const struct namesake *end)
{
	for (const struct namesake *one = first; one < end; one++) {
		struct binary *binary = one->frame->binary;
		if (one > first && one[-1].spelling == one->spelling &&
		    one[-1].frame->function.id != one->frame->function.id &&
		    (pair->is_same_build || one[-1].frame->binary == binary))
			return true;
		if (!pair->is_same_build && pair->binary[!one->side] &&
		    binary_symbol_count(binary) < SMALL_TABLE &&
		    count_spelled(memory, one->side, binary, one->spelling) > 1)
			return true;
	}
	return false;
}

/* Linkers keep the order of their input, so the Nth of a name is the Nth in the next build too. */
static uint64_t origin_by_rank(struct namesake_memory *memory, const struct namesake *one)
{
	struct binary *binary = one->frame->binary;
	uint32_t id = one->frame->function.id;
	if (id >= binary_symbol_count(binary))
		return BY_NOTHING;
	uint32_t rank = census_of(memory, one->side, binary)->ranks[id];
	if (count_spelled(memory, one->side, binary, one->spelling) >=
	    count_spelled(memory, one->side, binary, one->stem))
		return pair_key(BY_RANK, rank);
	/* Only some of them have such a clone, and nothing says which. */
	return pair_key(BY_SPELLING | rank << 3, one->spelling);
}

/* By the base name of its source file, since two builds often lie in different folders. */
static uint64_t origin_by_file(struct namesake_memory *memory, const struct frame *frame)
{
	struct source_line place;
	if (!binary_find_line(frame->binary, frame->function.start, &place))
		return BY_NOTHING;
	for (const struct inline_call *call =
		     binary_find_inline(frame->binary, frame->function.start);
	     call; call = inline_call_outer(call))
		place = inline_call_site(frame->binary, call);
	if (!place.file)
		return BY_NOTHING;
	const char *name = basename(place.file);
	return pair_key(BY_FILE, intern(&memory->names, name, strlen(name)));
}

/* False if files cannot settle it: one is unknown, two are named alike, or one was renamed. */
static bool set_origins_by_file(struct namesake_memory *memory, struct namesake *first,
				struct namesake *end)
{
	if (end - first > MOST_BY_FILE)
		return false;
	for (struct namesake *one = first; one < end; one++) {
		one->origin = origin_by_file(memory, one->frame);
		if (one->origin == BY_NOTHING)
			return false;
	}
	bool has_lone[SIDES] = { false };
	bool has_several = false;
	for (const struct namesake *one = first; one < end; one++) {
		bool is_paired = false;
		for (const struct namesake *other = first; other < end; other++) {
			bool same_file = other->origin == one->origin;
			if (same_file && other != one && other->side == one->side &&
			    other->spelling == one->spelling &&
			    other->frame->binary == one->frame->binary)
				return false;
			is_paired |= same_file && other->side != one->side;
			has_several |= !same_file && other->side == one->side;
		}
		has_lone[one->side] |= !is_paired;
	}
	return !has_lone[SIDE_BEFORE] || !has_lone[SIDE_AFTER] ||
	       (has_several && first->spelling != end[-1].spelling);
}

static void set_origins(struct namesake_memory *memory, const struct binary_pair *pair,
			struct namesake *first, struct namesake *end)
{
	bool twins = has_twins(memory, pair, first, end);
	/* What looks like a clone may be another file's function. */
	bool is_in_doubt = twins || (first->spelling != end[-1].spelling &&
				     binary_symbol_count(first->frame->binary) < SMALL_TABLE);
	if (is_in_doubt && !pair->is_same_build && set_origins_by_file(memory, first, end))
		return;
	for (struct namesake *one = first; one < end; one++) {
		if (!twins)
			one->origin = BY_NOTHING;
		else if (pair->is_same_build)
			one->origin = pair_key(BY_ID, one->frame->function.id);
		else
			one->origin = origin_by_rank(memory, one);
	}
}

/* A function's parameters changed, or Rust's hash did, if each side lacks the other's name. */
static void join_respelled(struct namesake_memory *memory, const struct binary_pair *pair,
			   struct namesake *namesakes, size_t count)
{
	uint32_t lone[SIDES] = { NO_ID, NO_ID };
	for (size_t start = 0, end; start < count; start = end) {
		const struct namesake *first = &namesakes[start];
		int other = !first->side;
		bool is_on_both = false;
		for (end = start; end < count && namesakes[end].stem == first->stem; end++)
			is_on_both |= namesakes[end].side != first->side;
		if (is_on_both || count_spelled(memory, other, pair->binary[other], first->stem))
			continue;
		if (lone[first->side] != NO_ID)
			return;
		lone[first->side] = first->stem;
	}
	for (size_t i = 0; i < count && lone[SIDE_BEFORE] != NO_ID; i++)
		if (namesakes[i].stem == lone[SIDE_AFTER])
			namesakes[i].stem = lone[SIDE_BEFORE];
}

void namesakes_tell_apart(struct namesake_memory *memory, const struct binary_pair *pair,
			  struct namesake *namesakes, size_t count)
{
	/* A JIT compiles one function many times. */
	if (count == 1 || binary_kind(namesakes->frame->binary) == BINARY_JIT)
		return;
	if (count == SIDES && pair->is_same_build &&
	    namesakes[0].frame->function.id == namesakes[1].frame->function.id)
		return;
	struct namesake *end = namesakes + count;
	for (struct namesake *one = namesakes; one < end; one++) {
		read_spelling(&memory->text, one->frame->binary, one->frame->function.id);
		one->spelling = number_text(memory);
		name_drop_clone_marks(&memory->text);
		one->stem = number_text(memory);
	}
	qsort(namesakes, count, sizeof(*namesakes), compare_namesakes);
	for (struct namesake *first = namesakes, *next = first; first < end; first = next) {
		while (next < end && next->stem == first->stem)
			next++;
		set_origins(memory, pair, first, next);
	}
	if (namesakes->stem != end[-1].stem && !pair->is_same_build && pair->binary[SIDE_BEFORE] &&
	    pair->binary[SIDE_AFTER])
		join_respelled(memory, pair, namesakes, count);
	qsort(namesakes, count, sizeof(*namesakes), compare_namesakes);
}

void namesake_memory_free(struct namesake_memory *memory)
{
	VEC_FOR_EACH(census, &memory->censuses) {
		intern_free(&(*census)->spellings);
		VEC_FREE(&(*census)->counts);
		free((*census)->ranks);
		free(*census);
	}
	VEC_FREE(&memory->censuses);
	map_free(&memory->census_of);
	buffer_free(&memory->text);
	intern_free(&memory->names);
}
