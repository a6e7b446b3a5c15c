/* From an address to its unit, its function, and the calls that were inlined there. */
#include "binary/dwarf_index.h"

#include <dwarf.h>

enum {
	NESTING_MAX = 1000,
	READS_PER_TRIM = 128,
};

void dwarf_index_note_read(struct dwarf_index *index)
{
	if (++index->reads_since_trim % READS_PER_TRIM)
		return;
	dwarf_image_trim(&index->image);
	dwarf_image_trim(&index->shared);
}

/* Adds the code that the entry covers. False if there is none. */
static bool add_ranges(const struct dwarf_index *index, Dwarf_Die *die, uint64_t value,
		       struct range_index *out)
{
	size_t before = out->ranges.count;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start >= index->code_start)
			range_index_add(out, start, end, value);
	return out->ranges.count > before;
}

/* Converts both ways. Of the units that claim the same code, the linker kept the first. */
static uint64_t from_end(const struct dwarf_index *index, uint64_t offset)
{
	return index->image.parts[DEBUG_INFO].size - offset;
}

static void add_listed_units(struct dwarf_index *index)
{
	Dwarf_Aranges *list;
	size_t count;
	if (dwarf_getaranges(index->image.dwarf, &list, &count) != 0)
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		if (dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &offset) != 0)
			continue;
		map_put(&index->listed_units, offset, 0);
		if (start >= index->code_start)
			range_index_add(&index->unit_ranges, start, start + size,
					from_end(index, offset));
	}
	range_index_finish(&index->unit_ranges);
	dwarf_image_trim(&index->image);
}

/* clang lists none of its units, and a binary may hold the work of several compilers. */
static void add_other_units(struct dwarf_index *index)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int status;
	while ((status = dwarf_get_units(index->image.dwarf, unit, &unit, NULL, NULL, &die,
					 NULL)) == 0) {
		Dwarf_Off offset = dwarf_dieoffset(&die);
		if (die.addr && map_get(&index->listed_units, offset) == MAP_ABSENT)
			add_ranges(index, &die, from_end(index, offset), &index->unit_ranges);
	}
	if (status < 0)
		dwarf_index_warn(index, "it is damaged\nBuild it again.");
	range_index_finish(&index->unit_ranges);
	index->has_all_units = true;
	dwarf_image_trim(&index->image);
}

struct dwarf_unit *dwarf_index_find_unit(struct dwarf_index *index, uint64_t address)
{
	if (!index->listed_units.count && !index->has_all_units)
		add_listed_units(index);
	uint64_t found = range_index_find(&index->unit_ranges, address);
	if (found == NO_RANGE && !index->has_all_units) {
		add_other_units(index);
		found = range_index_find(&index->unit_ranges, address);
	}
	if (found == NO_RANGE)
		return NULL;
	uint32_t number = map_get(&index->unit_numbers, found);
	if (number != MAP_ABSENT)
		return index->units.items[number];
	Dwarf_Die die;
	if (!dwarf_offdie(index->image.dwarf, from_end(index, found), &die))
		return NULL;
	struct dwarf_unit *unit = xcalloc(1, sizeof(*unit));
	unit->die = die;
	map_put(&index->unit_numbers, found, index->units.count);
	VEC_PUSH(&index->units, unit);
	return unit;
}

/* Goes through the entries below one, in order. */
struct walk {
	Dwarf_Die die;
	unsigned depth; /* 1 for a child */
};

/*
 * Steps into the entry or over it. It never steps over what it has been through: without sibling
 * links, which clang omits, libdw would read that again at every level.
 */
static bool walk_on(struct walk *walk, bool enter)
{
	Dwarf_Die next;
	if (enter && walk->depth < NESTING_MAX && dwarf_child(&walk->die, &next) == 0) {
		*walk = (struct walk){ next, walk->depth + 1 };
		return true;
	}
	int status = walk->depth ? dwarf_siblingof(&walk->die, &next) : -1;
	if (status == 0)
		walk->die = next;
	if (status <= 0 || !next.addr)
		return status == 0;
	/* libdw stopped at the zero that ends a list of children. */
	uint8_t *at = next.addr;
	while (!*at) {
		if (!--walk->depth)
			return false;
		at++;
	}
	walk->die = (Dwarf_Die){ .addr = at, .cu = walk->die.cu };
	return true;
}

static void free_functions(struct dwarf_unit *unit)
{
	VEC_FOR_EACH(function, &unit->functions) {
		free(function->calls.items);
		range_index_free(&function->call_ranges);
	}
	free(unit->functions.items);
	range_index_free(&unit->function_ranges);
}

static void search_further(struct dwarf_index *index, struct dwarf_unit *unit)
{
	unit->search++;
	struct walk walk = { dwarf_unit_root(index, unit) };
	size_t known = unit->functions.count;
	size_t met = 0;
	for (bool enter = true; walk_on(&walk, enter);) {
		int tag = dwarf_tag(&walk.die);
		enter = unit->search == SEARCHED_EVERYTHING || tag == DW_TAG_namespace ||
			tag == DW_TAG_module;
		if (tag != DW_TAG_subprogram)
			continue;
		if (met < known && unit->functions.items[met].die.addr == walk.die.addr)
			met++;
		else if (add_ranges(index, &walk.die, unit->functions.count,
				    &unit->function_ranges))
			VEC_PUSH(&unit->functions, (struct dwarf_function){ walk.die });
	}
	range_index_finish(&unit->function_ranges);
}

static void index_calls(struct dwarf_index *index, struct dwarf_unit *unit,
			struct dwarf_function *function)
{
	uint32_t around[NESTING_MAX + 1]; /* by depth, the innermost call */
	VEC(uint32_t) outer = { 0 };
	around[0] = UINT32_MAX;
	struct walk walk = { function->die };
	for (bool enter = true; walk_on(&walk, enter);) {
		int tag = dwarf_tag(&walk.die);
		enter = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
			tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
		around[walk.depth] = around[walk.depth - 1];
		if (tag != DW_TAG_inlined_subroutine)
			continue;
		VEC_PUSH(&outer, around[walk.depth]);
		around[walk.depth] = function->calls.count;
		add_ranges(index, &walk.die, function->calls.count, &function->call_ranges);
		VEC_PUSH(&function->calls, (struct inline_call){ .unit = unit, .die = walk.die });
	}
	if (outer.count) {
		function->calls.items =
			xrealloc(function->calls.items, outer.count, sizeof(struct inline_call));
		function->calls.capacity = outer.count;
	}
	/* Only now have the calls stopped moving. */
	for (size_t i = 0; i < outer.count; i++)
		if (outer.items[i] != UINT32_MAX)
			function->calls.items[i].outer = &function->calls.items[outer.items[i]];
	free(outer.items);
	range_index_finish(&function->call_ranges);
	function->is_indexed = true;
	dwarf_index_note_read(index);
}

const struct inline_call *dwarf_unit_find_call(struct dwarf_index *index, struct dwarf_unit *unit,
					       uint64_t address)
{
	uint64_t number;
	while ((number = range_index_find(&unit->function_ranges, address)) == NO_RANGE) {
		if (unit->search == SEARCHED_EVERYTHING)
			return NULL;
		search_further(index, unit);
	}
	struct dwarf_function *function = &unit->functions.items[number];
	if (!function->is_indexed)
		index_calls(index, unit, function);
	number = range_index_find(&function->call_ranges, address);
	return number == NO_RANGE ? NULL : &function->calls.items[number];
}

void dwarf_index_free_entries(struct dwarf_index *index)
{
	VEC_FOR_EACH(unit, &index->units) {
		free_functions(*unit);
		line_table_free(&(*unit)->lines);
		free(*unit);
	}
	free(index->units.items);
	map_free(&index->unit_numbers);
	map_free(&index->listed_units);
	range_index_free(&index->unit_ranges);
	VEC_FOR_EACH(scope, &index->scopes)
		free(scope->inner.items);
	free(index->scopes.items);
	map_free(&index->scope_numbers);
}
