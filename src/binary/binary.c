/* The set of binaries, and reading each on first use. */
#include "binary/loading.h"

#include <sys/resource.h>

#include "base/text.h"
#include "binary/code_image.h"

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

/* Only a build id proves that two recordings mean one file. A container's needs its own pid. */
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
