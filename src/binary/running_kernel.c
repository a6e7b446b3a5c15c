/* The symbols of the running kernel. Reading /proc/kallsyms is slow, so it is done once. */
#include "base/file.h"
#include "base/lines.h"
#include "binary/cache.h"
#include "binary/identity.h"
#include "binary/kallsyms.h"
#include "binary/keep.h"

#define KALLSYMS "/proc/kallsyms"

typedef VEC(struct kernel_module) module_list;

char *kallsyms_key_prefix(const struct build_id *kernel)
{
	struct build_id padded = *kernel;
	padded.size = BUILD_ID_MAX;
	return xasprintf("kernel-%s-", build_id_text(&padded).text);
}

/* Each line is: name, size, uses, users, state, address. */
static void list_modules(module_list *out)
{
	AUTO(buffer_free) struct buffer content = { 0 };
	if (!file_read("/proc/modules", 16 << 20, &content))
		return;
	char *rest = lines_start(buffer_string(&content));
	for (const char *line; (line = lines_next(&rest));) {
		const char *address = strstr(line, " 0x");
		struct kernel_module module = { .start =
							address ? strtoull(address, NULL, 16) : 0 };
		memcpy(module.name, line, MIN(strcspn(line, " "), sizeof(module.name) - 1));
		identify_loaded_module(module.name, &module.id);
		VEC_PUSH(out, module);
	}
}

/* It changes with the boot, and whenever a module comes, goes, moves or is rebuilt. */
static char *make_key(const module_list *modules)
{
	AUTO(buffer_free) struct buffer state = { 0 };
	if (!file_read("/proc/sys/kernel/random/boot_id", 4096, &state))
		return NULL;
	VEC_FOR_EACH(module, modules) {
		buffer_add_text(&state, module->name);
		buffer_add(&state, &module->start, sizeof(module->start));
		buffer_add(&state, module->id.bytes, BUILD_ID_MAX);
	}
	struct build_id id = { 0 };
	identify_running_kernel(&id);
	AUTO_FREE char *prefix = kallsyms_key_prefix(&id);
	return xasprintf("%s%s", prefix, hash_text(&state).text);
}

/* Hidden addresses read as 0, which the first lines show. */
bool kallsyms_shows_addresses(void)
{
	AUTO_CLOSE int fd = file_open_regular(KALLSYMS, NULL);
	char head[2048] = "";
	if (fd < 0 || file_read_at(fd, head, sizeof(head) - 1, 0) <= 0)
		return false;
	uint64_t address = 0;
	char *rest = head;
	for (char *line; !address && (line = lines_next(&rest));)
		lines_take_hex(&line, &address);
	return address;
}

static bool parse_running(const module_list *modules, struct kallsyms *out)
{
	if (!kallsyms_shows_addresses() || !kallsyms_parse(KALLSYMS, out))
		return false;
	VEC_FOR_EACH(loaded, modules) {
		struct kernel_module *module = kallsyms_find_module(out, loaded->name);
		if (module) {
			module->id = loaded->id;
			module->start = loaded->start ?: module->start;
		}
	}
	return true;
}

/* `out` may be filled although it could not be kept. `key` is NULL unless it was. */
static struct error *read_running(struct kallsyms *out, char **key)
{
	module_list modules = { 0 };
	list_modules(&modules);
	*key = make_key(&modules);
	bool is_kept = *key && kallsyms_load(cache_open(*key), out);
	struct error *error = NULL;
	if (!is_kept && parse_running(&modules, out) && *key) {
		error = kallsyms_store(*key, out);
		is_kept = !error;
		keep_within_cap();
	}
	if (!is_kept) {
		free(*key);
		*key = NULL;
	}
	VEC_FREE(&modules);
	return error;
}

bool kallsyms_of_running_kernel(struct kallsyms *out)
{
	AUTO_FREE char *key = NULL;
	error_free(read_running(out, &key));
	return out->table.symbols.count;
}

struct error *keep_kernel_symbols(char **key)
{
	AUTO(kallsyms_free) struct kallsyms symbols = { 0 };
	return read_running(&symbols, key);
}

bool find_running_kernel_text(struct kernel_text *out)
{
	AUTO(kallsyms_free) struct kallsyms symbols = { 0 };
	if (!kallsyms_of_running_kernel(&symbols))
		return false;
	const struct kernel_marks *marks = &symbols.marks;
	*out = (struct kernel_text){ marks->text ? "_text" : "_stext", marks->text ?: marks->stext,
				     marks->etext ?: marks->end };
	return out->start;
}
