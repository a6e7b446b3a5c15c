/* The recording's mapped files, and the build ids that belong to them. */
#include "perfdata/loader.h"

bool path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero",	  "/anon_hugepage", "/SYSV",
		"[anon:", "[anon_shmem:", "[heap]",	    "[stack",
	};
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return !*path;
}

uint32_t number_file(struct loader *loader, const struct mapped_file *file)
{
	/* Field by field, because padding must not tell equal files apart. */
	struct mapped_file key;
	memset(&key, 0, sizeof(key));
	key.path = file->path;
	key.id = file->id;
	key.major = file->major;
	key.minor = file->minor;
	key.inode = file->inode;
	key.inode_generation = file->inode_generation;
	uint32_t number = intern(&loader->file_numbers, &key, sizeof(key));
	if (number == loader->recording->files.count)
		VEC_PUSH(&loader->recording->files, key);
	return number;
}

static bool list_id(struct loader *loader, struct listed_id *listed, const uint8_t *bytes,
		    struct cursor *path)
{
	listed->file.path = intern_string(&loader->recording->strings, cursor_string(path));
	if (path->overran || !bytes || listed->file.id.size > BUILD_ID_MAX)
		return false;
	memcpy(listed->file.id.bytes, bytes, listed->file.id.size);
	VEC_PUSH(&loader->listed_ids, *listed);
	return true;
}

bool load_build_id(struct loader *loader, uint16_t misc, struct cursor in)
{
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return true;
	cursor_u32(&in); /* which machine */
	const uint8_t *bytes = cursor_take(&in, BUILD_ID_MAX);
	uint8_t size = (uint8_t)cursor_u32(&in);
	struct listed_id listed = { .file.id.size =
					    misc & BUILD_ID_HAS_SIZE ? size : BUILD_ID_MAX };
	if (!list_id(loader, &listed, bytes, &in))
		return false;
	/* perf lists the kernel under the name of its image when it found one. */
	const char *path = listed.file.path;
	VEC_LAST(&loader->listed_ids)->is_kernel =
		mode == PERF_RECORD_MISC_KERNEL &&
		(strcmp(path, KERNEL_PATH) == 0 ||
		 (strstr(path, "vmlinu") && !strstr(path, ".ko")));
	return true;
}

bool load_file_note(struct loader *loader, struct cursor in)
{
	struct listed_id listed = { .is_note = true };
	listed.file.major = cursor_u32(&in);
	listed.file.minor = cursor_u32(&in);
	listed.file.inode = cursor_u64(&in);
	listed.since = cursor_u64(&in);
	listed.file.id.is_content_hash = cursor_u8(&in);
	listed.file.id.size = cursor_u8(&in);
	const uint8_t *bytes = cursor_take(&in, BUILD_ID_MAX);
	return list_id(loader, &listed, bytes, &in);
}

static uint64_t path_key(const struct mapped_file *file)
{
	return (uintptr_t)file->path;
}

static uint64_t inode_key(const struct mapped_file *file)
{
	return hash_u64(hash_u64(path_key(file)) + pair_key(file->major, file->minor)) +
	       file->inode;
}

static int compare_since(const void *a, const void *b)
{
	return COMPARE(((const struct listed_id *)a)->since, ((const struct listed_id *)b)->since);
}

static bool maps_file(const struct change *change)
{
	return change->kind == CHANGE_MAP || change->kind == CHANGE_KERNEL_MAP;
}

static void apply_notes(struct loader *loader)
{
	struct recording *recording = loader->recording;
	AUTO(map_free) struct map in_force = { 0 };
	size_t next = 0;
	VEC_FOR_EACH(change, &recording->changes) {
		for (; next < loader->listed_ids.count &&
		       loader->listed_ids.items[next].since <= change->moment;
		     next++)
			if (loader->listed_ids.items[next].is_note)
				map_put(&in_force, inode_key(&loader->listed_ids.items[next].file),
					(uint32_t)next);
		if (!maps_file(change))
			continue;
		struct mapped_file file = recording->files.items[change->file];
		uint32_t note = file.id.size ? MAP_ABSENT : map_get(&in_force, inode_key(&file));
		if (note != MAP_ABSENT) {
			file.id = loader->listed_ids.items[note].file.id;
			change->file = number_file(loader, &file);
		}
	}
}

/* Mappings read from /proc have no generation, yet are of the file that others go on to map. */
static void share_generations(struct recording *recording)
{
	AUTO(map_free) struct map first_by_inode = { 0 };
	VEC_FOR_EACH(change, &recording->changes) {
		if (!maps_file(change))
			continue;
		const struct mapped_file *file = &recording->files.items[change->file];
		if (file->inode_generation &&
		    map_get(&first_by_inode, inode_key(file)) == MAP_ABSENT)
			map_put(&first_by_inode, inode_key(file), change->file);
	}
	VEC_FOR_EACH(file, &recording->files) {
		uint32_t first = map_get(&first_by_inode, inode_key(file));
		if (!file->inode_generation && first != MAP_ABSENT)
			file->inode_generation = recording->files.items[first].inode_generation;
	}
}

/*
 * perf reads its ids from the paths when it stops. If a path was replaced meanwhile, the id is that
 * of the last file there, and says nothing of the earlier ones.
 */
static void apply_table(struct loader *loader)
{
	struct recording *recording = loader->recording;
	AUTO(map_free) struct map listed_by_path = { 0 };
	AUTO(map_free) struct map last_by_path = { 0 };
	uint32_t kernel = MAP_ABSENT;
	for (uint32_t i = 0; i < loader->listed_ids.count; i++) {
		const struct listed_id *listed = &loader->listed_ids.items[i];
		if (listed->is_kernel)
			kernel = i;
		else if (!listed->is_note)
			map_put(&listed_by_path, path_key(&listed->file), i);
	}
	VEC_FOR_EACH(change, &recording->changes)
		if (maps_file(change))
			map_put(&last_by_path, path_key(&recording->files.items[change->file]),
				change->file);

	VEC_FOR_EACH(file, &recording->files) {
		uint32_t listed = path_is_kernel(file->path)
					  ? kernel
					  : map_get(&listed_by_path, path_key(file));
		uint32_t last_number = map_get(&last_by_path, path_key(file));
		if (file->id.size || listed == MAP_ABSENT || last_number == MAP_ABSENT)
			continue;
		/* Mappings read from /proc have no generation. */
		const struct mapped_file *last = &recording->files.items[last_number];
		bool same_generation = !file->inode_generation || !last->inode_generation ||
				       file->inode_generation == last->inode_generation;
		if (!file->inode || !last->inode || (file->inode == last->inode && same_generation))
			file->id = loader->listed_ids.items[listed].file.id;
	}
}

void apply_listed_ids(struct loader *loader)
{
	VEC_SORT(&loader->listed_ids, compare_since);
	apply_notes(loader);
	share_generations(loader->recording);
	apply_table(loader);
}
