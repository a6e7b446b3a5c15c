/* The names of generated code that a recording holds. An address can have several over time. */
#include "binary/loading.h"

#include "base/search.h"

/* Names of one class are shorter than 2 to its power, which bounds the search for an address. */
static unsigned size_class(const struct jit_name *name)
{
	return 64 - __builtin_clzll(name->size);
}

static int compare_places(const void *left, const void *right)
{
	const struct jit_name *a = left;
	const struct jit_name *b = right;
	return COMPARE(size_class(a), size_class(b))
		       ?: COMPARE(a->start, b->start)
				  ?: COMPARE(a->line, b->line);
}

void binary_add_jit_name(struct binary *binary, const struct jit_name *name)
{
	if (name->size && name->size <= SYMBOL_SIZE_MAX)
		VEC_PUSH(&binary->jit_names, *name);
}

void sort_jit_names(struct binary *binary)
{
	VEC_SORT(&binary->jit_names, compare_places);
}

/* The latest name by then. Failing that the first one after, since maps can be written late. */
static bool is_better(const struct jit_name *name, const struct jit_name *best, uint64_t moment)
{
	if (!best)
		return true;
	if (name->since == best->since)
		return name->line > best->line;
	if (name->since <= moment && best->since <= moment)
		return name->since > best->since;
	return name->since < best->since;
}

static size_t count_up_to(const struct binary *binary, const struct jit_name *key)
{
	return COUNT_LEADING(i, binary->jit_names.count,
			     compare_places(&binary->jit_names.items[i], key) <= 0);
}

const struct jit_name *find_jit_name(const struct binary *binary, uint64_t offset, uint64_t moment,
				     struct reach *reach)
{
	const struct jit_name *names = binary->jit_names.items;
	const struct jit_name *best = NULL;
	struct jit_name key = { .line = UINT32_MAX, .start = offset };
	for (key.size = 1; key.size <= SYMBOL_SIZE_MAX; key.size *= 2) {
		size_t count = count_up_to(binary, &key);
		if (count < binary->jit_names.count)
			reach_stop_at(reach, offset, names[count].start);
		for (size_t i = count; i-- && names[i].size >= key.size;) {
			const struct jit_name *name = &names[i];
			if (offset - name->start >= 2 * key.size) {
				/* It has ended by here, and so have those before it. */
				reach_stop_at(reach, offset, name->start + 2 * key.size);
				break;
			}
			reach_stop_at(reach, offset, name->start);
			reach_stop_at(reach, offset, name->start + name->size);
			if (offset - name->start < name->size && is_better(name, best, moment))
				best = name;
		}
	}
	return best;
}
