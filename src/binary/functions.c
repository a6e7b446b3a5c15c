/* Finds the function at a place in a binary, and spells its name. */
#include "binary/elf_functions.h"
#include "binary/loading.h"

static const struct symbol_table *unwind_ranges_of(struct binary *binary)
{
	return load_late_table(binary, &binary->unwind_ranges, elf_add_unwind_ranges);
}

/* Ids run through the functions, then room for the most PLT entries, then the unwind ranges. */
static bool find_in(const struct symbol_table *table, uint32_t first_id, uint64_t address,
		    struct function *out, struct reach *reach)
{
	uint32_t id = symbol_table_find_with_reach(table, address, reach);
	if (id == NO_SYMBOL)
		return false;
	const struct symbol *symbol = &table->symbols.items[id];
	*out = (struct function){ .id = first_id + id,
				  .has_name = true,
				  .size = symbol->size,
				  .address = symbol->start };
	return true;
}

/*
 * A symbol without a size ends where the unwind table says. Failing that, it may run on to the next
 * symbol only if every function has one.
 */
static uint64_t size_by_unwind_table(struct binary *binary, const struct function *function)
{
	const struct symbol_table *ranges = unwind_ranges_of(binary);
	size_t count = symbol_table_count_to(ranges, function->address);
	if (count && ranges->symbols.items[count - 1].start == function->address)
		return MIN(function->size, ranges->symbols.items[count - 1].size);
	if (binary->is_stripped)
		return 0;
	if (count < ranges->symbols.count)
		return MIN(function->size, ranges->symbols.items[count].start - function->address);
	return function->size;
}

bool binary_find_by_address(struct binary *binary, uint64_t address, struct function *out,
			    struct reach *reach)
{
	const struct symbol_table *functions = binary->functions;
	bool is_found = find_in(functions, 0, address, out, reach);
	if (LIKELY(is_found && !functions->symbols.items[out->id].is_sizeless) ||
	    (binary->ref.kind != BINARY_FILE && binary->ref.kind != BINARY_VDSO))
		return is_found;
	if (is_found) {
		out->size = size_by_unwind_table(binary, out);
		reach_stop_at(reach, address, out->address + out->size);
		if (address - out->address < out->size)
			return true;
	}
	uint32_t first_id = functions->symbols.count;
	reach_stop_at(reach, address, binary->plt_start);
	reach_stop_at(reach, address, binary->plt_end);
	if (address >= binary->plt_start && address < binary->plt_end &&
	    find_in(load_late_table(binary, &binary->plt, elf_add_plt_entries), first_id, address,
		    out, reach))
		return true;
	is_found =
		find_in(unwind_ranges_of(binary), first_id + SYMBOL_COUNT_MAX, address, out, reach);
	out->has_name = false;
	return is_found;
}

static bool find_by_offset(struct binary *binary, uint64_t offset, struct function *out,
			   struct reach *reach)
{
	VEC_FOR_EACH(segment, &binary->segments) {
		reach_stop_at(reach, offset, segment->offset);
		reach_stop_at(reach, offset, segment->offset + segment->size);
		if (offset - segment->offset >= segment->size)
			continue;
		uint64_t bias = segment->address - segment->offset;
		if (binary_find_by_address(binary, offset + bias, out, reach)) {
			out->start = out->address - bias;
			return true;
		}
	}
	return false;
}

bool binary_find_function(struct binary *binary, uint64_t offset, struct function *out)
{
	return binary_load(binary) == BINARY_READ &&
	       find_by_offset(binary, offset, out, &REACH_ANY);
}

bool binary_find_function_at(struct binary *binary, uint64_t offset, uint64_t moment,
			     struct function *out, struct reach *reach)
{
	if (binary_load(binary) != BINARY_READ)
		return false;
	if (!binary->jit_names.count)
		return find_by_offset(binary, offset, out, reach);
	const struct jit_name *name = find_jit_name(binary, offset, moment, reach);
	if (!name)
		return find_by_offset(binary, offset, out, reach);
	*out = (struct function){ .id = binary->functions->symbols.count +
					(name - binary->jit_names.items),
				  .has_name = true,
				  .start = name->start,
				  .size = name->size,
				  .address = name->start };
	return true;
}

static bool spell_name(const struct binary *binary, uint32_t id, bool demangle, struct buffer *out)
{
	const struct symbol_table *table = binary->functions;
	if (id >= table->symbols.count) {
		id -= table->symbols.count;
		if (id < binary->jit_names.count) {
			const char *name = binary->jit_names.items[id].name;
			out->size = 0;
			buffer_add_text(out, name);
			return true;
		}
		if (id >= SYMBOL_COUNT_MAX)
			return false;
		table = &binary->plt.table;
	}
	if (id >= table->symbols.count)
		return false;
	symbol_table_name(table, id, demangle, out);
	return true;
}

void binary_function_raw_name(const struct binary *binary, uint32_t id, struct buffer *out)
{
	if (!spell_name(binary, id, false, out))
		out->size = 0;
}

/* Under the lock. Another thread may have stored the name meanwhile. */
static uint32_t store_name(struct binary *binary, uint32_t id, const struct buffer *name)
{
	uint32_t number = map_get(&binary->name_numbers, id);
	if (number != MAP_ABSENT)
		return number;
	map_put(&binary->name_numbers, id, binary->names.count);
	VEC_PUSH(&binary->names, !name	      ? NULL
				 : name->size ? (const char *)arena_copy(&binary->name_storage,
									 name->data, name->size)
					      : "[unknown]");
	return binary->names.count - 1;
}

const char *binary_function_name(struct binary *binary, uint32_t id)
{
	pthread_mutex_lock(&binary->lock);
	uint32_t number = map_get(&binary->name_numbers, id);
	if (number == MAP_ABSENT) {
		/* Reading and demangling take long, and need no lock. */
		pthread_mutex_unlock(&binary->lock);
		AUTO(buffer_free) struct buffer spelled = { 0 };
		bool has_name =
			spell_name(binary, id, !binary->set->options.keep_mangled, &spelled);
		pthread_mutex_lock(&binary->lock);
		number = store_name(binary, id, has_name ? &spelled : NULL);
	}
	const char *name = binary->names.items[number];
	pthread_mutex_unlock(&binary->lock);
	return name;
}
