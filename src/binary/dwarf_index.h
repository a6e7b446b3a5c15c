/* What the files behind source.h share. Each index is built on first use, under `dwarf_lock`. */
#pragma once

#include "binary/dwarf_lines.h"
#include "binary/loading.h"
#include "binary/source.h"

struct inline_call {
	const struct inline_call *outer;
	struct dwarf_unit *unit;
	Dwarf_Die die;
	_Atomic(const char *) name;
};

struct dwarf_function {
	Dwarf_Die die;
	bool is_indexed;
	VEC(struct inline_call) calls; /* outer ones first */
	struct range_index call_ranges;
};

enum unit_search {
	SEARCHED_NOTHING,
	SEARCHED_NAMESPACES,
	SEARCHED_EVERYTHING, /* also classes and functions, where few functions are defined */
};

struct dwarf_unit {
	Dwarf_Die die;
	bool has_read_lines;
	struct line_table lines;
	enum unit_search search;
	VEC(struct dwarf_function) functions;
	struct range_index function_ranges;
};

/* The children of an entry that have children themselves, in order. */
struct dwarf_scope {
	VEC(Dwarf_Die) inner;
};

struct dwarf_index {
	struct binary *binary;
	struct dwarf_image image;  /* closed if the binary has no DWARF */
	struct dwarf_image shared; /* what dwz moved out */
	bool lacks_shared;
	uint64_t bias;	     /* from the addresses of the binary's symbols to those here */
	uint64_t code_start; /* linkers move what they discard to 0, or near it */

	unsigned reads_since_trim;
	bool has_warned, has_all_units;
	struct range_index unit_ranges; /* to how far before the end of .debug_info the unit is */
	struct map listed_units;	/* those that .debug_aranges has */
	struct map unit_numbers;
	VEC(struct dwarf_unit *) units;
	struct map scope_numbers; /* by the address of an entry with children */
	VEC(struct dwarf_scope) scopes;
	struct intern_table strings;
	struct map stamp_numbers; /* by the address of a path in `strings` */
	VEC(struct source_stamp) stamps;
	struct buffer scratch;
};

/* Finds the binary's DWARF, if it has any, and opens the images. */
void dwarf_index_open(struct dwarf_index *index);
/* Says what is missing and why, once for each binary. */
void dwarf_index_warn(struct dwarf_index *index, const char *format, ...) PRINTF_LIKE(2, 3);
/* The entry above the unit's functions, which for split DWARF is in another file. */
Dwarf_Die dwarf_unit_root(struct dwarf_index *index, struct dwarf_unit *unit);

/* Call it after reading entries for the first time. Most are never needed again. */
void dwarf_index_note_read(struct dwarf_index *index);

struct dwarf_unit *dwarf_index_find_unit(struct dwarf_index *index, uint64_t address);
const struct inline_call *dwarf_unit_find_call(struct dwarf_index *index, struct dwarf_unit *unit,
					       uint64_t address);
/* Puts the name of the function that `die` is an instance of into `scratch`. */
void dwarf_index_spell_name(struct dwarf_index *index, Dwarf_Die *die);
void dwarf_index_free_entries(struct dwarf_index *index);

static inline const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number
										: otherwise;
}
