#include "analysis/diff_binaries.h"

#include "analysis/diff_names.h"
#include "analysis/grouping.h"
#include "base/map.h"
#include "binary/linkage.h"

struct pairing {
	struct binary_pairs *out;
	const struct matching *matching;
	uint32_t *partner; /* for each pair that has only one side, the one it joins, or NO_ID */
};

/* A JIT map's name holds a pid, which changes with every run. */
static const char *lasting_name(const struct binary *binary)
{
	if (!binary)
		return "";
	return binary_kind(binary) == BINARY_JIT ? "[JIT]" : binary_name(binary);
}

static void pair_by_name(struct binary_pairs *out, const struct matching *matching)
{
	AUTO(intern_free) struct intern_table names = { 0 };
	FOR_EACH_SIDE(side) {
		size_t count = frame_table_count(matching->frames[side]);
		out->pair_of[side] = xcalloc(count + 1, sizeof(uint32_t));
		for (frame_id id = 0; id < count; id++) {
			struct binary *binary = frame_table_at(matching->frames[side], id)->binary;
			const char *name = lasting_name(binary);
			uint32_t number = intern(&names, name, strlen(name));
			if (number == out->pairs.count)
				VEC_PUSH(&out->pairs, (struct binary_pair){ 0 });
			struct binary_pair *pair = &out->pairs.items[number];
			struct binary *known = pair->binary[side];
			if (known && known != binary && !binary_is_same_build(known, binary))
				pair->has_many_builds = true;
			if (!known || binary_index(binary) < binary_index(known))
				pair->binary[side] = binary;
			out->pair_of[side][id] = number;
		}
	}
}

static bool is_single(const struct pairing *pairing, uint32_t number, int side)
{
	const struct binary_pair *pair = &pairing->out->pairs.items[number];
	return pair->binary[side] && !pair->binary[!side] && pairing->partner[number] == NO_ID &&
	       binary_kind(pair->binary[side]) == BINARY_FILE;
}

static void join(struct pairing *pairing, uint32_t before, uint32_t after)
{
	pairing->partner[before] = after;
	pairing->partner[after] = before;
}

/* Replaces a binary's name with what its partner must share. False if it takes no part. */
typedef bool trait_writer(struct buffer *name);

static bool name_without_version(struct buffer *name)
{
	name_drop_version(name);
	return true;
}

static bool being_a_program(struct buffer *name)
{
	bool is_library = strstr(buffer_string(name), ".so");
	name->size = 0;
	return !is_library;
}

/* Joins two if nothing else that is single has their trait. */
static void join_by_trait(struct pairing *pairing, trait_writer *write_trait)
{
	struct holders {
		uint32_t count[SIDES], last[SIDES];
	};
	size_t count = pairing->out->pairs.count;
	AUTO_FREE struct holders *holders = xcalloc(count + 1, sizeof(*holders));
	AUTO(intern_free) struct intern_table traits = { 0 };
	AUTO(buffer_free) struct buffer trait = { 0 };
	for (uint32_t number = 0; number < count; number++) {
		const struct binary_pair *pair = &pairing->out->pairs.items[number];
		int side = !pair->binary[SIDE_BEFORE];
		if (!is_single(pairing, number, side))
			continue;
		trait.size = 0;
		buffer_add_text(&trait, binary_name(pair->binary[side]));
		if (!write_trait(&trait))
			continue;
		struct holders *found = &holders[intern(&traits, trait.data, trait.size)];
		found->count[side]++;
		found->last[side] = number;
	}
	for (size_t i = 0; i < traits.keys.count; i++)
		if (holders[i].count[SIDE_BEFORE] == 1 && holders[i].count[SIDE_AFTER] == 1)
			join(pairing, holders[i].last[SIDE_BEFORE], holders[i].last[SIDE_AFTER]);
}

struct overlap {
	uint32_t pair[SIDES];
	uint32_t names;
};

static int compare_overlaps(const void *left, const void *right, void *context)
{
	const struct binary_pair *pairs = context;
	const struct overlap *a = left;
	const struct overlap *b = right;
	int order = COMPARE(b->names, a->names);
	FOR_EACH_SIDE(side)
		if (!order)
			order = compare_names(binary_name(pairs[a->pair[side]].binary[side]),
					      binary_name(pairs[b->pair[side]].binary[side]));
	return order;
}

/* Notes the single binary that has each name. A name that several have, as `main`, says nothing. */
static void find_owners(const struct pairing *pairing, int side, const uint32_t *symbols,
			uint32_t *owners)
{
	for (frame_id id = 0; id < frame_table_count(pairing->matching->frames[side]); id++) {
		uint32_t number = pairing->out->pair_of[side][id];
		if (symbols[id] == NO_ID || !is_single(pairing, number, side))
			continue;
		uint32_t *owner = &owners[(size_t)symbols[id] * SIDES + side];
		*owner = !*owner || *owner == number + 1 ? number + 1 : NO_ID;
	}
}

/* Joins those that have the most names of functions in common. */
static void join_by_functions(struct pairing *pairing, uint32_t *const symbols[SIDES])
{
	size_t name_count = pairing->matching->names.keys.count;
	AUTO_FREE uint32_t *owners = xcalloc(name_count + 1, SIDES * sizeof(*owners));
	FOR_EACH_SIDE(side)
		find_owners(pairing, side, symbols[side], owners);

	AUTO_FREE struct overlap *overlaps = xcalloc(name_count + 1, sizeof(*overlaps));
	AUTO(map_free) struct map places = { 0 };
	for (size_t name = 0; name < name_count; name++) {
		uint32_t before = owners[name * SIDES + SIDE_BEFORE];
		uint32_t after = owners[name * SIDES + SIDE_AFTER];
		if (!before || !after || before == NO_ID || after == NO_ID)
			continue;
		struct overlap *overlap =
			&overlaps[map_get_or_put(&places, pair_key(before, after), places.count)];
		*overlap = (struct overlap){ { before - 1, after - 1 }, overlap->names + 1 };
	}
	qsort_r(overlaps, places.count, sizeof(*overlaps), compare_overlaps,
		pairing->out->pairs.items);
	for (const struct overlap *best = overlaps; best < overlaps + places.count; best++)
		if (is_single(pairing, best->pair[SIDE_BEFORE], SIDE_BEFORE) &&
		    is_single(pairing, best->pair[SIDE_AFTER], SIDE_AFTER))
			join(pairing, best->pair[SIDE_BEFORE], best->pair[SIDE_AFTER]);
}

static void merge_partners(const struct pairing *pairing)
{
	struct binary_pairs *out = pairing->out;
	for (frame_id id = 0; id < frame_table_count(pairing->matching->frames[SIDE_AFTER]); id++) {
		uint32_t *number = &out->pair_of[SIDE_AFTER][id];
		uint32_t partner = pairing->partner[*number];
		if (partner == NO_ID)
			continue;
		const struct binary_pair *own = &out->pairs.items[*number];
		out->pairs.items[partner].binary[SIDE_AFTER] = own->binary[SIDE_AFTER];
		out->pairs.items[partner].has_many_builds |= own->has_many_builds;
		*number = partner;
	}
}

void binary_pairs_build(struct binary_pairs *out, const struct matching *matching,
			uint32_t *const symbols[SIDES])
{
	*out = (struct binary_pairs){ 0 };
	pair_by_name(out, matching);
	AUTO_FREE uint32_t *partner = xcalloc(out->pairs.count + 1, sizeof(*partner));
	memset(partner, 0xff, out->pairs.count * sizeof(*partner));
	struct pairing pairing = { out, matching, partner };
	join_by_functions(&pairing, symbols);
	join_by_trait(&pairing, name_without_version);
	join_by_trait(&pairing, being_a_program);
	merge_partners(&pairing);
	VEC_FOR_EACH(pair, &out->pairs)
		pair->is_same_build =
			pair->binary[SIDE_BEFORE] && pair->binary[SIDE_AFTER] &&
			!pair->has_many_builds &&
			binary_is_same_build(pair->binary[SIDE_BEFORE], pair->binary[SIDE_AFTER]);
}

void binary_pairs_free(struct binary_pairs *pairs)
{
	VEC_FREE(&pairs->pairs);
	FOR_EACH_SIDE(side)
		free(pairs->pair_of[side]);
}
