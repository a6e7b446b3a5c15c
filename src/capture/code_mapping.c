#include "capture/code_mapping.h"

#include <sys/mman.h>

bool code_mapping_parse(struct cursor in, uint16_t misc, struct code_mapping *out)
{
	*out = (struct code_mapping){ .pid = cursor_u32(&in) };
	struct mapped_file *file = &out->file;
	cursor_u32(&in); /* tid */
	out->start = cursor_u64(&in);
	out->size = cursor_u64(&in);
	out->offset = cursor_u64(&in);
	struct cursor identity = cursor_split(&in, 24);
	uint32_t protection = cursor_u32(&in);
	cursor_u32(&in); /* flags */
	file->path = cursor_string(&in);
	if (in.overran || !(protection & PROT_EXEC))
		return false;
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		file->id.size = MIN(identity.at[0], BUILD_ID_MAX);
		memcpy(file->id.bytes, identity.at + 4, file->id.size);
	} else {
		file->major = cursor_u32(&identity);
		file->minor = cursor_u32(&identity);
		file->inode = cursor_u64(&identity);
		file->inode_generation = cursor_u64(&identity);
	}
	return true;
}
