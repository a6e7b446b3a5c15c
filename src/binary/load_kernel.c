/* Finds symbols for the recorded kernel and its modules, and moves them to where the code ran. */
#include <errno.h>

#include "binary/cache.h"
#include "binary/debug_file.h"
#include "binary/elf_functions.h"
#include "binary/identity.h"
#include "binary/keep.h"
#include "binary/loading.h"

#define NEXT_STEP \
	"Give --kallsyms a copy of the recorded kernel's /proc/kallsyms, or use --vmlinux."

static bool is_anchored_at_stext(const struct binary *kernel)
{
	return kernel->ref.anchor_name && strcmp(kernel->ref.anchor_name, "_stext") == 0;
}

/* Every boot moves the kernel's code as a whole. Its modules move apart from it. */
static enum binary_state place_kernel(struct binary *kernel)
{
	const struct kernel_marks *marks = &kernel->own.marks;
	uint64_t mark = is_anchored_at_stext(kernel) ? marks->stext : marks->text;
	uint64_t shift = kernel->ref.anchor && mark ? kernel->ref.anchor - mark : 0;
	uint64_t start = marks->text ?: marks->stext;
	VEC_PUSH(&kernel->segments, (struct segment){ start + shift, marks->end - start, start });
	return BINARY_READ;
}

bool read_vmlinux(const struct elf_file *file, struct kallsyms *out)
{
	elf_add_symbols(file, SHT_SYMTAB, NULL, &out->table);
	VEC_FOR_EACH(symbol, &out->table.symbols) {
		const char *name = out->table.names.data + symbol->name;
		if (strcmp(name, "_text") == 0)
			out->marks.text = symbol->start;
		else if (strcmp(name, "_stext") == 0)
			out->marks.stext = symbol->start;
		out->marks.end = MAX(out->marks.end, symbol->start + symbol->size);
	}
	symbol_table_finish(&out->table);
	if (!out->marks.text && !out->marks.stext)
		kallsyms_free(out);
	return out->table.symbols.count;
}

/* A file that the user named and that is of no use is reported, and the search goes on. */
static bool read_given(struct binary *kernel)
{
	const struct binary_options *options = &kernel->set->options;
	if (options->kallsyms) {
		if (kallsyms_parse(options->kallsyms, &kernel->own))
			return true;
		warnings_add(options->warnings, "cannot use --kallsyms %s: %s", options->kallsyms,
			     errno == ENODATA
				     ? "it has no line such as \"ffffffff81000000 T _text\""
				       "\nCopy /proc/kallsyms as root: others see only zeros."
				     : strerror(errno));
	}
	if (!options->vmlinux)
		return false;
	AUTO(elf_file_close) struct elf_file file = { 0 };
	const char *why = "it has no kernel symbols";
	if (!elf_file_open(&file, options->vmlinux))
		why = errno == ENOEXEC ? "it is not an uncompressed ELF file" : strerror(errno);
	else if (kernel->ref.id.size && !elf_file_has_id(&file, &kernel->ref.id))
		why = "it is a different build from the recorded kernel";
	else if (read_vmlinux(&file, &kernel->own))
		return true;
	warnings_add(options->warnings, "cannot use --vmlinux %s: %s", options->vmlinux, why);
	return false;
}

bool open_installed_vmlinux(const struct binary *kernel, struct elf_file *out)
{
	static const char *const around[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const struct binary_options *options = &kernel->set->options;
	const struct build_id *id = &kernel->ref.id;
	const char *root = options->symfs ?: "";
	if (open_debug_file_by_id(root, id, out) || open_kept_debug_file(id, out))
		return true;
	for (size_t i = 0; i < COUNT_OF(around) && options->os_release; i++) {
		AUTO_FREE char *path = xasprintf("%s%s%s%s", root, around[i][0],
						 options->os_release, around[i][1]);
		if (elf_file_open(out, path) && elf_file_has_id(out, id) &&
		    elf_section_of_type(out, SHT_SYMTAB))
			return true;
		elf_file_close(out);
	}
	return false;
}

/* Symbols of the same build from any boot. */
static bool read_by_build_id(struct binary *kernel)
{
	const struct build_id *id = &kernel->ref.id;
	AUTO_FREE char *prefix = kallsyms_key_prefix(id);
	AUTO_FREE char *kept_by_perf = xasprintf("%s/.debug/[kernel.kallsyms]/%s/kallsyms",
						 getenv("HOME") ?: "", build_id_text(id).text);
	AUTO(elf_file_close) struct elf_file file = { 0 };
	return kallsyms_load(cache_open_any(prefix), &kernel->own) ||
	       kallsyms_parse(kept_by_perf, &kernel->own) ||
	       (open_installed_vmlinux(kernel, &file) && read_vmlinux(&file, &kernel->own));
}

static bool is_running(const struct binary *kernel)
{
	struct build_id running;
	if (kernel->ref.id.size && identify_running_kernel(&running))
		return build_id_equal(&running, &kernel->ref.id);
	return recorded_on_this_kernel(&kernel->set->options);
}

/* Without a build id, a release's name is too little to trust symbols of another boot. */
static bool fits_this_boot(const struct binary *kernel)
{
	const struct binary_options *options = &kernel->set->options;
	const struct kernel_marks *marks = &kernel->own.marks;
	if (!kernel->ref.anchor)
		return recorded_on_this_host(options) && recorded_since_boot(options);
	return kernel->ref.id.size ||
	       kernel->ref.anchor == (is_anchored_at_stext(kernel) ? marks->stext : marks->text);
}

enum binary_state load_kernel(struct binary *kernel)
{
	const char *key = kernel->set->options.kernel_symbols_key;
	if (read_given(kernel) || (key && kallsyms_load(cache_open(key), &kernel->own)))
		return place_kernel(kernel);
	bool is_same = is_running(kernel);
	bool is_shown = is_same && kallsyms_of_running_kernel(&kernel->own);
	if (is_shown && fits_this_boot(kernel))
		return place_kernel(kernel);
	kallsyms_free(&kernel->own);
	if (kernel->ref.id.size && kernel->ref.anchor && read_by_build_id(kernel))
		return place_kernel(kernel);
	if (is_same && !is_shown)
		return binary_give_up(kernel, BINARY_MISSING, KALLSYMS_HIDDEN);
	return binary_give_up(
		kernel, BINARY_MISMATCHED, "%s\n" NEXT_STEP,
		is_same ? "the recording is from another boot, and says too little of it"
			: "it was recorded on a different kernel");
}

/* A module that has moved since is trusted only by its build id, or on the user's word. */
static bool borrow_from_kernel(struct binary *binary)
{
	struct binary *kernel = binary->set->kernel;
	const struct binary_ref *ref = &binary->ref;
	if (!kernel || binary_load(kernel) != BINARY_READ)
		return false;
	AUTO_FREE char *name = xstrndup(binary->name + 1, strcspn(binary->name + 1, "]"));
	const struct kernel_module *module = kallsyms_find_module(&kernel->own, name);
	if (!module)
		return false;
	uint64_t start = ref->anchor ?: module->start;
	if (ref->id.size && module->id.size
		    ? !build_id_equal(&ref->id, &module->id)
		    : start != module->start && !binary->set->options.kallsyms)
		return false;
	binary->functions = &kernel->own.table;
	VEC_PUSH(&binary->segments,
		 (struct segment){ start, module->end - module->start, module->start });
	return true;
}

enum binary_state load_module(struct binary *binary)
{
	if (borrow_from_kernel(binary))
		return BINARY_READ;
	AUTO(elf_file_close) struct elf_file image = { 0 };
	const char *why;
	enum binary_state state = binary_open_image(binary, &image, &why);
	if (state != BINARY_READ &&
	    !open_debug_file_by_id(binary->set->options.symfs ?: "", &binary->ref.id, &image))
		return binary_give_up(binary, state, "%s\n%s", why,
				      "Give --kallsyms a copy of the recorded kernel's "
				      "/proc/kallsyms, or --symfs a folder with its modules.");
	binary_read_symbols(binary, &image);
	if (binary->ref.anchor)
		VEC_PUSH(&binary->segments, (struct segment){ binary->ref.anchor, UINT32_MAX, 0 });
	return BINARY_READ;
}
