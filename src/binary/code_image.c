#include "binary/code_image.h"

#include "binary/debug_file.h"
#include "binary/elf_functions.h"
#include "binary/identity.h"
#include "binary/keep.h"

/* Such a file has the build id, and may have the program headers, of code that it does not hold. */
static bool is_debug_only(const struct elf_file *file)
{
	VEC_FOR_EACH(section, &file->sections)
		if (section->header.sh_type == SHT_NOBITS && strcmp(section->name, ".text") == 0)
			return true;
	return false;
}

/* How far `to` lies from `from`, for two placements of one kernel. */
static bool find_kernel_shift(const struct kernel_marks *from, const struct kernel_marks *to,
			      uint64_t *out)
{
	bool by_text = from->text && to->text;
	*out = by_text ? to->text - from->text : to->stext - from->stext;
	return by_text || (from->stext && to->stext);
}

static bool holds_code(const struct elf_file *file)
{
	return !is_debug_only(file);
}

bool open_vmlinux(struct binary *kernel, bool (*is_of_use)(const struct elf_file *),
		  struct code_image *out)
{
	const char *given = kernel->set->options.vmlinux;
	AUTO(kallsyms_free) struct kallsyms symbols = { 0 };
	bool is_open = given ? elf_file_open(&out->file, given) &&
				       (!kernel->ref.id.size ||
					elf_file_has_id(&out->file, &kernel->ref.id))
			     : kernel->ref.id.size && open_installed_vmlinux(kernel, &out->file);
	if (is_open && is_of_use(&out->file) && read_vmlinux(&out->file, &symbols) &&
	    find_kernel_shift(&kernel->own.marks, &symbols.marks, &out->shift))
		return true;
	elf_file_close(&out->file);
	return false;
}

static bool find_loaded_module(const struct binary *binary, const struct kallsyms *running,
			       bool is_this_boot, uint64_t *shift)
{
	AUTO_FREE char *name = xstrndup(binary->name + 1, strcspn(binary->name + 1, "]"));
	const struct kernel_module *module = kallsyms_find_module(running, name);
	if (!module || !binary->segments.count)
		return false;
	*shift = module->start - binary->segments.items[0].address;
	if (binary->ref.id.size && module->id.size)
		return build_id_equal(&binary->ref.id, &module->id);
	return is_this_boot && module->start == binary->segments.items[0].offset;
}

/* It has the code as the kernel patched it at boot, which is what ran. */
static bool open_kcore(struct binary *binary, struct code_image *out)
{
	const struct binary_options *options = &binary->set->options;
	const struct binary *kernel = binary->set->kernel;
	bool is_this_boot = recorded_on_this_kernel(options) && recorded_since_boot(options);
	struct build_id id;
	bool is_same = kernel && kernel->ref.id.size && identify_running_kernel(&id)
			       ? build_id_equal(&id, &kernel->ref.id)
			       : is_this_boot;
	AUTO(kallsyms_free) struct kallsyms running = { 0 };
	if (is_same && elf_file_open(&out->file, "/proc/kcore") &&
	    kallsyms_of_running_kernel(&running) &&
	    (binary->ref.kind == BINARY_MODULE
		     ? find_loaded_module(binary, &running, is_this_boot, &out->shift)
		     : find_kernel_shift(&binary->own.marks, &running.marks, &out->shift)))
		return true;
	elf_file_close(&out->file);
	return false;
}

static struct error *open_kernel(struct binary *kernel, struct code_image *out)
{
	const char *given = kernel->set->options.vmlinux;
	if ((!given && open_kcore(kernel, out)) || open_vmlinux(kernel, holds_code, out))
		return NULL;
	return error_new(
		"%s\nGive --vmlinux the recorded kernel's uncompressed image, or install "
		"its debug package. While that kernel runs, root needs neither if there "
		"is a /proc/kcore.",
		given ? "the file given to --vmlinux does not hold the recorded kernel's code"
		      : "no image of the recorded kernel was found");
}

static struct error *open_file(struct binary *binary, struct code_image *out)
{
	const char *why;
	if (binary_open_image(binary, &out->file, &why) != BINARY_READ)
		return error_new("%s%s", why,
				 strchr(why, '\n')
					 ? ""
					 : "\nRecord again, or give --symfs a folder that "
					   "has the recorded build under its path.");
	if (is_debug_only(&out->file)) {
		elf_file_close(&out->file);
		if (!binary->ref.id.size || !open_kept_binary(&binary->ref.id, &out->file) ||
		    is_debug_only(&out->file))
			return error_new("the file has only debug information, and no code\n"
					 "Give --symfs a folder that has the binary itself.");
	}
	if (binary->ref.kind == BINARY_MODULE && binary->segments.count)
		out->shift = -binary->segments.items[0].address;
	return NULL;
}

static struct error *open_by_kind(struct binary *binary, struct code_image *out)
{
	switch (binary->ref.kind) {
	case BINARY_KERNEL:
		return open_kernel(binary, out);
	case BINARY_MODULE:
		return open_kcore(binary, out) ? NULL : open_file(binary, out);
	case BINARY_FILE:
	case BINARY_VDSO:
		return open_file(binary, out);
	default:
		return error_new("its code was made at run time, and is not in the recording\n"
				 "`takt report` still shows the time in each function.");
	}
}

static struct error *open_image(struct binary *binary)
{
	struct code_image *image = xcalloc(1, sizeof(*image));
	struct error *error = open_by_kind(binary, image);
	if (error) {
		code_image_free(image);
		return error;
	}
	AUTO(elf_file_close) struct elf_file debug = { 0 };
	if (binary->ref.kind == BINARY_FILE && !elf_section_of_type(&image->file, SHT_SYMTAB))
		binary_open_debug_file(binary, &image->file, &debug);
	code_image_read_names(image, &debug);
	binary->code = image;
	return NULL;
}

struct error *binary_code_image(struct binary *binary, const struct code_image **out)
{
	binary_load(binary);
	pthread_mutex_lock(&binary->lock);
	struct error *error = binary->code ? NULL : open_image(binary);
	*out = binary->code;
	pthread_mutex_unlock(&binary->lock);
	return error;
}

void code_image_free(struct code_image *image)
{
	if (!image)
		return;
	elf_file_close(&image->file);
	symbol_table_free(&image->data);
	symbol_table_free(&image->relocations);
	free(image);
}

static bool holds(uint64_t start, uint64_t size, uint64_t address, uint64_t wanted)
{
	return address - start < size && wanted <= size - (address - start);
}

static bool find_in_file(const struct elf_file *file, uint64_t address, uint64_t size,
			 uint64_t *offset)
{
	VEC_FOR_EACH(segment, &file->segments) {
		*offset = segment->p_offset + (address - segment->p_vaddr);
		if (segment->p_type == PT_LOAD &&
		    holds(segment->p_vaddr, segment->p_filesz, address, size))
			return true;
	}
	AUTO_FREE struct code_section *places = elf_place_sections(file);
	for (size_t i = 0; i < file->sections.count && file->header.e_type == ET_REL; i++) {
		const GElf_Shdr *header = &file->sections.items[i].header;
		*offset = header->sh_offset + (address - places[i].start);
		if (header->sh_type == SHT_PROGBITS &&
		    holds(places[i].start, places[i].end - places[i].start, address, size))
			return true;
	}
	return false;
}

bool code_image_read(const struct code_image *image, const struct function *function,
		     struct buffer *out)
{
	uint64_t offset;
	out->size = 0;
	if (!find_in_file(&image->file, function->address + image->shift, function->size,
			  &offset) ||
	    file_read_at(image->file.fd, buffer_reserve(out, function->size), function->size,
			 offset) != (ssize_t)function->size)
		return false;
	out->size = function->size;
	return true;
}
