#include "base/text.h"
#include "binary/code_image.h"
#include "binary/decoder.h"

enum {
	FUNCTION_SIZE_MAX = 32 << 20,
	NAME_SHOWN_MAX = 1024,
};

struct listing {
	struct binary *binary;
	const struct function *function;
	const struct code_image *image;
	struct decoder *decoder;
	struct buffer bytes, text, name;
};

static void release(struct listing *listing)
{
	if (listing->decoder)
		listing->decoder->release(listing->decoder);
	buffer_free(&listing->bytes);
	buffer_free(&listing->text);
	buffer_free(&listing->name);
}

static void add_name(struct buffer *out, const char *name, uint64_t offset)
{
	buffer_add_char(out, '<');
	buffer_add(out, name, strnlen(name, NAME_SHOWN_MAX));
	if (offset) {
		buffer_add_text(out, "+0x");
		buffer_add_hex(out, offset, 0, '0');
	}
	buffer_add_char(out, '>');
}

static const char *name_in(struct listing *listing, const struct symbol_table *table, uint32_t id)
{
	symbol_table_name(table, id, !listing->binary->set->options.keep_mangled, &listing->name);
	return buffer_string(&listing->name);
}

static const char *find_name(struct listing *listing, uint64_t address, uint64_t *offset)
{
	struct function function = *listing->function;
	if (address - function.address < function.size ||
	    binary_find_by_address(listing->binary, address, &function, &REACH_ANY)) {
		*offset = address - function.address;
		return function.has_name ? binary_function_name(listing->binary, function.id)
					 : NULL;
	}
	const struct symbol_table *data = &listing->image->data;
	uint32_t id = symbol_table_find(data, address + listing->image->shift);
	if (id == NO_SYMBOL)
		return NULL;
	*offset = address + listing->image->shift - data->symbols.items[id].start;
	return name_in(listing, data, id);
}

static void add_address(struct listing *listing, uint64_t address)
{
	uint64_t offset;
	const char *name = find_name(listing, address, &offset);
	buffer_add_hex(&listing->text, address, 0, '0');
	if (name) {
		buffer_add_char(&listing->text, ' ');
		add_name(&listing->text, name, offset);
	}
}

/* In a module's file, an address that the kernel fills in is only a placeholder. */
static const char *find_relocation(struct listing *listing, const struct instruction *instruction)
{
	const struct symbol_table *table = &listing->image->relocations;
	uint64_t start = instruction->address + listing->image->shift;
	size_t count = table->symbols.count
			       ? symbol_table_count_to(table, start + instruction->size - 1)
			       : 0;
	return count && table->symbols.items[count - 1].start >= start
		       ? name_in(listing, table, count - 1)
		       : NULL;
}

static void add_references(struct listing *listing, struct decoded *decoded)
{
	struct instruction *instruction = &decoded->instruction;
	struct buffer *text = &listing->text;
	bool is_arm = listing->image->file.header.e_machine == EM_AARCH64;
	const char *relocation = find_relocation(listing, instruction);
	if (!instruction->has_target && (relocation || decoded->has_reference))
		buffer_add_text(text, is_arm ? "  // " : "  # ");
	if (relocation) {
		add_name(text, relocation, 0);
		instruction->has_target = false;
	} else if (instruction->has_target || decoded->has_reference) {
		add_address(listing,
			    instruction->has_target ? instruction->target : decoded->reference);
	}
}

static struct error *open_decoder(struct listing *listing, enum code_syntax syntax)
{
	unsigned machine = listing->image->file.header.e_machine;
	if (machine == EM_AARCH64)
		return arm64_decoder_new(&listing->decoder);
	if (machine == EM_X86_64 || machine == EM_386)
		return x86_decoder_new(&listing->decoder, machine == EM_X86_64, syntax);
	return error_new("takt reads only x86 and arm64 code\n"
			 "`takt report --sort srcline` shows the time on each line.");
}

static struct error *prepare(struct listing *listing, enum code_syntax syntax)
{
	TRY(binary_code_image(listing->binary, &listing->image));
	if (listing->function->size > FUNCTION_SIZE_MAX)
		return error_new("the function is larger than the limit of %d MiB\n"
				 "`takt report --sort srcline` shows the time on each line.",
				 FUNCTION_SIZE_MAX >> 20);
	if (!code_image_read(listing->image, listing->function, &listing->bytes))
		return error_new("the function lies outside the code in the file\n"
				 "Check that the file is whole.");
	return open_decoder(listing, syntax);
}

struct error *binary_disassemble(struct binary *binary, const struct function *function,
				 enum code_syntax syntax, struct code *out)
{
	AUTO(release) struct listing listing = { binary, function };
	*out = (struct code){ 0 };
	struct error *error = prepare(&listing, syntax);
	if (error) {
		text_add_printable(&listing.text, binary->ref.path, strlen(binary->ref.path));
		return error_context(error, "cannot disassemble %s", buffer_string(&listing.text));
	}
	for (size_t at = 0; at < listing.bytes.size;) {
		struct decoded decoded = { .instruction.address = function->address + at };
		listing.text.size = 0;
		listing.decoder->decode(
			listing.decoder,
			cursor_over(listing.bytes.data + at, listing.bytes.size - at), &decoded,
			&listing.text);
		add_references(&listing, &decoded);
		decoded.instruction.text =
			arena_copy(&out->storage, listing.text.data, listing.text.size);
		VEC_PUSH(&out->instructions, decoded.instruction);
		at += decoded.instruction.size;
	}
	return NULL;
}

void code_free(struct code *code)
{
	VEC_FREE(&code->instructions);
	arena_free(&code->storage);
}
