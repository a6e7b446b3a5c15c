#include "binary/loading.h"

#include <sys/resource.h>

#include "base/text.h"
#include "binary/code_image.h"
#include "binary/elf_functions.h"

enum {
	HELD_DESCRIPTORS_MAX = 64,
	WARNINGS_OF_A_KIND = 3,
};

struct binary_set *binary_set_new(const struct binary_options *options)
{
	struct binary_set *set = xcalloc(1, sizeof(*set));
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	set->options = *options;
	set->spare_descriptors = (int)MIN(limit.rlim_cur / 8, HELD_DESCRIPTORS_MAX);
	return set;
}

static void free_binary(struct binary *binary)
{
	kallsyms_free(&binary->own);
	unwind_tables_free(binary->unwind_tables);
	code_image_free(binary->code);
	symbol_table_free(&binary->plt.table);
	symbol_table_free(&binary->unwind_ranges.table);
	free(binary->segments.items);
	free(binary->jit_names.items);
	map_free(&binary->name_numbers);
	free(binary->names.items);
	arena_free(&binary->name_storage);
	binary_free_dwarf(binary);
	pthread_mutex_destroy(&binary->dwarf_lock);
	pthread_mutex_destroy(&binary->lock);
	free(binary);
}

void binary_set_free(struct binary_set *set)
{
	if (!set)
		return;
	VEC_FOR_EACH(binary, &set->binaries)
		if ((*binary)->set == set)
			free_binary(*binary);
	free(set->binaries.items);
	downloads_free(set->downloads);
	intern_free(&set->keys);
	arena_free(&set->strings);
	free(set);
}

static void make_key(const struct binary_ref *ref, struct buffer *key)
{
	buffer_add_char(key, (char)ref->kind);
	if (ref->kind == BINARY_JIT) {
		buffer_add(key, &ref->pid, sizeof(ref->pid));
		return;
	}
	uint64_t place[4] = { 0 };
	if (ref->kind == BINARY_KERNEL || ref->kind == BINARY_MODULE) {
		place[0] = ref->anchor;
	} else if (ref->kind == BINARY_VDSO) {
		place[0] = ref->is_32_bit;
	} else if (ref->kind == BINARY_FILE && !ref->id.size) {
		place[1] = pair_key(ref->major, ref->minor);
		place[2] = ref->inode;
		place[3] = ref->inode_generation;
	}
	buffer_add(key, place, sizeof(place));
	buffer_add(key, ref->id.bytes, BUILD_ID_MAX);
	buffer_add_text(key, ref->path ?: "");
}

/* The kernel's name for the module in a file such as snd-hda.ko.xz, in brackets. */
static void add_module_name(struct buffer *out, const char *file)
{
	const char *end = strstr(file, ".ko") ?: strchr(file, '\0');
	bool has_brackets = file[0] == '[';
	buffer_add_text(out, has_brackets ? "" : "[");
	for (; file < end; file++)
		buffer_add(out, *file == '-' ? "_" : file, 1);
	buffer_add_text(out, has_brackets ? "" : "]");
}

static void name_binary(struct binary *binary)
{
	struct binary_ref *ref = &binary->ref;
	struct arena *strings = &binary->set->strings;
	AUTO(buffer_free) struct buffer path = { 0 };
	AUTO(buffer_free) struct buffer name = { 0 };
	if (ref->kind == BINARY_JIT)
		buffer_format(&path, "/tmp/perf-%u.map", ref->pid);
	else
		buffer_add_text(&path, ref->kind == BINARY_KERNEL ? "[kernel.kallsyms]"
								  : ref->path ?: "[unknown]");
	ref->path = arena_strdup(strings, buffer_string(&path));
	const char *slash = strrchr(ref->path, '/');
	const char *file = slash && slash[1] ? slash + 1 : ref->path;
	if (ref->kind == BINARY_JIT)
		buffer_format(&name, "[JIT] tid %u", ref->pid);
	else if (ref->kind == BINARY_MODULE)
		add_module_name(&name, file);
	else
		buffer_add_text(&name, file);
	binary->name = arena_strdup(strings, buffer_string(&name));
	if (ref->anchor_name)
		ref->anchor_name = arena_strdup(strings, ref->anchor_name);
}

/* Only a build id says that two recordings mean the same file. A container's is found by its pid.
 */
static struct binary *find_earlier(const struct binary_set *earlier, const struct binary_ref *ref,
				   const struct buffer *key)
{
	uint32_t index = earlier && ref->kind == BINARY_FILE && ref->id.size
				 ? intern_find(&earlier->keys, key->data, key->size)
				 : UINT32_MAX;
	return index == UINT32_MAX || process_has_own_files(ref->pid)
		       ? NULL
		       : earlier->binaries.items[index];
}

struct binary *binary_set_add(struct binary_set *set, const struct binary_ref *ref)
{
	AUTO(buffer_free) struct buffer key = { 0 };
	make_key(ref, &key);
	uint32_t index = intern(&set->keys, key.data, key.size);
	if (index < set->binaries.count)
		return set->binaries.items[index];

	const struct binary_set *earlier = set->options.earlier;
	struct binary *binary = find_earlier(earlier, ref, &key);
	if (binary) {
		VEC_PUSH(&set->binaries, binary);
		return binary;
	}
	binary = xcalloc(1, sizeof(*binary));
	binary->set = set;
	binary->ref = *ref;
	binary->ref.id.size = MIN(ref->id.size, BUILD_ID_MAX);
	binary->index = index + (earlier ? earlier->binaries.count : 0);
	binary->functions = &binary->own.table;
	/* Most waits are shorter than falling asleep. */
	binary->lock = binary->dwarf_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	name_binary(binary);
	VEC_PUSH(&set->binaries, binary);
	if (ref->kind == BINARY_KERNEL && !set->kernel)
		set->kernel = binary;
	return binary;
}

size_t binary_set_count(const struct binary_set *set)
{
	return set->binaries.count;
}

struct binary *binary_set_at(const struct binary_set *set, size_t index)
{
	return set->binaries.items[index];
}

uint32_t binary_index(const struct binary *binary)
{
	return binary->index;
}

const struct build_id *binary_build_id(const struct binary *binary)
{
	return &binary->ref.id;
}

enum binary_kind binary_kind(const struct binary *binary)
{
	return binary->ref.kind;
}

enum binary_state binary_state(const struct binary *binary)
{
	return binary->state;
}

const char *binary_name(const struct binary *binary)
{
	return binary->name;
}

const char *binary_path(const struct binary *binary)
{
	return binary->ref.path;
}

enum binary_state binary_give_up(struct binary *binary, enum binary_state state, const char *format,
				 ...)
{
	struct binary_set *set = binary->set;
	unsigned earlier = binary->ref.kind == BINARY_KERNEL
				   ? 0
				   : atomic_fetch_add(&set->warning_counts[state], 1);
	if (earlier < WARNINGS_OF_A_KIND) {
		AUTO(buffer_free) struct buffer message = { 0 };
		buffer_add_text(&message, "no function names for ");
		text_add_printable(&message, binary->ref.path, strlen(binary->ref.path));
		buffer_add_text(&message, ": ");
		BUFFER_FORMAT_ARGUMENTS(&message, format);
		warnings_add(set->options.warnings, "%s", buffer_string(&message));
	} else if (earlier == WARNINGS_OF_A_KIND) {
		warnings_add(set->options.warnings, "more binaries %s, and have no function names",
			     state == BINARY_MISSING ? "are missing"
						     : "do not match the recording");
	}
	return state;
}

static enum binary_state load_by_kind(struct binary *binary)
{
	const char *path = binary->ref.path;
	struct symbol_table *table = &binary->own.table;
	switch (binary->ref.kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return load_file(binary);
	case BINARY_JIT:
		return load_jit_map(binary);
	case BINARY_KERNEL:
		return load_kernel(binary);
	case BINARY_MODULE:
		return load_module(binary);
	case BINARY_KERNEL_SYMBOL:
		symbol_table_add(table, 0, SYMBOL_SIZE_MAX,
				 symbol_table_add_name(table, path, strlen(path)));
		symbol_table_finish(table);
		VEC_PUSH(&binary->segments, (struct segment){ .size = UINT64_MAX });
		break;
	case BINARY_OPAQUE:
		break;
	}
	return BINARY_READ;
}

enum binary_state binary_load(struct binary *binary)
{
	if (UNLIKELY(binary->state == BINARY_UNREAD)) {
		pthread_mutex_lock(&binary->lock);
		if (binary->state == BINARY_UNREAD)
			binary->state = load_by_kind(binary);
		pthread_mutex_unlock(&binary->lock);
	}
	return binary->state;
}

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
