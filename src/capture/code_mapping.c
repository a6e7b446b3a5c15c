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
	bool is_sound = mapped_file_take_identity(&in, misc, file);
	uint32_t protection = cursor_u32(&in);
	cursor_u32(&in); /* flags */
	file->path = cursor_string(&in);
	return is_sound && !in.overran && (protection & PROT_EXEC);
}
