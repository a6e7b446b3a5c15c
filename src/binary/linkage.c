#include "binary/linkage.h"

#include "binary/loading.h"

uint32_t binary_symbol_count(const struct binary *binary)
{
	bool has_table = binary_state(binary) == BINARY_READ && binary->functions;
	return has_table ? (uint32_t)binary->functions->symbols.count : 0;
}

bool binary_is_same_build(const struct binary *a, const struct binary *b)
{
	if (binary_state(a) != BINARY_READ || binary_state(b) != BINARY_READ ||
	    binary_symbol_count(a) != binary_symbol_count(b))
		return false;
	if (a->ref.id.size && b->ref.id.size)
		return build_id_equal(&a->ref.id, &b->ref.id);
	return a->ref.inode == b->ref.inode && strcmp(a->ref.path, b->ref.path) == 0;
}

bool binary_has_all_names(const struct binary *binary)
{
	return binary_state(binary) == BINARY_READ && !binary->is_stripped;
}

void binary_linkage_name(struct binary *binary, uint32_t id, struct buffer *out)
{
	out->size = 0;
	if (id < binary_symbol_count(binary))
		symbol_table_name(binary->functions, id, false, out);
	else
		buffer_add_text(out, binary_function_name(binary, id));
}
