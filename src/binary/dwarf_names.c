/* Spells an inlined function as its symbol would be. */
#include <dwarf.h>

#include "binary/demangle.h"
#include "binary/dwarf_index.h"

enum {
	LINKS_MAX = 16,
	SCOPES_MAX = 64,
};

static const char *inherited_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool spell_linkage_name(const struct dwarf_index *index, Dwarf_Die *die, struct buffer *out)
{
	const char *name = inherited_string(die, DW_AT_linkage_name)
				   ?: inherited_string(die, DW_AT_MIPS_linkage_name);
	if (!name)
		return false;
	out->size = 0;
	buffer_add_text(out, name);
	if (!index->binary->set->options.keep_mangled)
		demangle_in_place(out);
	return true;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;
	for (int i = 0; i < LINKS_MAX; i++) {
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link)
					       ?: dwarf_attr(&die, DW_AT_specification, &link),
				       &next))
			break;
		die = next;
	}
	return die;
}

static const struct dwarf_scope *scope_of(struct dwarf_index *index, Dwarf_Die *die)
{
	uint32_t number = map_get(&index->scope_numbers, (uintptr_t)die->addr);
	if (number != MAP_ABSENT)
		return &index->scopes.items[number];
	struct dwarf_scope scope = { 0 };
	Dwarf_Die child;
	for (int status = dwarf_child(die, &child); status == 0;
	     status = dwarf_siblingof(&child, &child))
		if (dwarf_haschildren(&child) > 0 || dwarf_tag(&child) == DW_TAG_subprogram)
			VEC_PUSH(&scope.inner, child);
	map_put(&index->scope_numbers, (uintptr_t)die->addr, index->scopes.count);
	VEC_PUSH(&index->scopes, scope);
	return VEC_LAST(&index->scopes);
}

/* Moves `die` to its child that holds `wanted`. False if there is none, or that is `wanted`. */
static bool step_towards(struct dwarf_index *index, Dwarf_Die *die, const Dwarf_Die *wanted)
{
	const struct dwarf_scope *scope = scope_of(index, die);
	size_t count = scope->inner.count;
	while (count && scope->inner.items[count - 1].addr > wanted->addr)
		count--;
	if (count)
		*die = scope->inner.items[count - 1];
	return count && die->addr != wanted->addr;
}

/* Entries have no link to their parents, so the way to one is found from the top. */
static void spell_scopes(struct dwarf_index *index, Dwarf_Die *declaration, Dwarf_Die scope,
			 struct buffer *out)
{
	for (int i = 0; i < SCOPES_MAX && step_towards(index, &scope, declaration); i++) {
		int tag = dwarf_tag(&scope);
		if (tag == DW_TAG_lexical_block)
			continue;
		if (tag != DW_TAG_subprogram || !spell_linkage_name(index, &scope, out))
			buffer_add_text(out, inherited_string(&scope, DW_AT_name)
						     ?: tag == DW_TAG_namespace
							? "(anonymous namespace)"
							: "{unnamed type}");
		buffer_add_text(out, "::");
	}
}

static bool is_cplusplus(Dwarf_Die *unit)
{
	uint64_t language = die_number(unit, DW_AT_language, 0);
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

void dwarf_index_spell_name(struct dwarf_index *index, Dwarf_Die *die)
{
	struct buffer *out = &index->scratch;
	out->size = 0;
	if (spell_linkage_name(index, die, out))
		return;
	/* g++ gives no linkage name to what is private to a file, such as a lambda. */
	Dwarf_Die declaration = declaration_of(*die);
	Dwarf_Die unit;
	if (!index->binary->set->options.keep_mangled &&
	    dwarf_diecu(&declaration, &unit, NULL, NULL) && is_cplusplus(&unit))
		spell_scopes(index, &declaration, unit, out);
	buffer_add_text(out, inherited_string(die, DW_AT_name) ?: "[unknown]");
}
