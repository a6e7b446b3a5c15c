#include "timeline/mappings.h"

#include "perfdata/format.h"

static enum binary_kind kind_of(const struct change *change, const char *path)
{
	if (change->kind == CHANGE_KERNEL_SYMBOL)
		return BINARY_KERNEL_SYMBOL;
	/* perf maps x86's entry trampolines under a bare name: they are aliases of kernel code. */
	if (change->kind == CHANGE_KERNEL_MAP)
		return path_is_kernel(path)	      ? BINARY_KERNEL
		       : *path == '/' || *path == '[' ? BINARY_MODULE
						      : BINARY_OPAQUE;
	if (path_is_anonymous(path))
		return BINARY_JIT;
	if (strcmp(path, "[vdso]") == 0)
		return BINARY_VDSO;
	return *path == '[' ? BINARY_OPAQUE : BINARY_FILE;
}

struct mapping mapping_of_change(const struct recording *recording, const struct change *change,
				 struct binary_set *binaries)
{
	struct mapping mapping = { change->map.start,
				   change->map.start + MIN(change->map.size, ~change->map.start) };
	if (change->kind == CHANGE_KERNEL_SYMBOL_GONE)
		return mapping;

	const struct mapped_file *file = &recording->files.items[change->file];
	struct binary_ref ref = { kind_of(change, file->path),
				  file->path,
				  file->id,
				  file->major,
				  file->minor,
				  file->inode,
				  file->inode_generation,
				  change->pid };
	switch (ref.kind) {
	case BINARY_FILE:
	case BINARY_OPAQUE:
		mapping.bias = mapping.start - change->map.offset;
		break;
	case BINARY_VDSO:
		ref.is_32_bit = mapping.end <= UINT32_MAX;
		mapping.bias = mapping.start;
		break;
	case BINARY_KERNEL_SYMBOL:
		mapping.bias = mapping.start;
		break;
	case BINARY_JIT:
		ref = (struct binary_ref){ BINARY_JIT, "//anon", .pid = change->pid };
		break;
	case BINARY_KERNEL:
		ref.path = KERNEL_PATH;
		ref.anchor_name = file->path + strlen(KERNEL_PATH);
		ref.anchor = change->map.offset;
		/* A recorder that was not allowed to see kernel addresses writes zeros. */
		if (!change->map.size)
			mapping.end = UINT64_MAX;
		break;
	case BINARY_MODULE:
		ref.anchor = mapping.start;
		break;
	}
	mapping.binary = binary_set_add(binaries, &ref);
	return mapping;
}
