#include "capture/synthesize.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/file.h"
#include "binary/keep.h"
#include "capture/tasks.h"
#include "perfdata/writer_records.h"

enum {
	MAX_LISTING_BYTES = 1 << 30
};

static void end_record(struct synthesis *out, size_t start)
{
	put_sample_id(&out->records, out->sample_type, out->id);
	put_record_end(&out->records, start);
}

static void add_kernel_mapping(struct synthesis *out, const char *name, uint64_t address,
			       uint64_t size, uint64_t offset)
{
	size_t start = put_record_begin(&out->records, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
	put_u32(&out->records, UINT32_MAX);
	put_u32(&out->records, 0);
	put_u64(&out->records, address);
	put_u64(&out->records, size);
	put_u64(&out->records, offset);
	put_padded_text(&out->records, name);
	end_record(out, start);
}

struct module {
	const char *name;
	uint64_t address, size;
};

static int compare_modules(const void *a, const void *b)
{
	return COMPARE(((const struct module *)a)->address, ((const struct module *)b)->address);
}

static void add_module(struct synthesis *out, const struct module *module)
{
	AUTO_FREE char *name = xasprintf("[%s]", module->name);
	struct build_id id;
	add_kernel_mapping(out, name, module->address, module->size, 0);
	if (identify_loaded_module(module->name, &id))
		put_build_id_record(&out->build_ids, name, &id, true);
}

static void synthesize_modules(struct synthesis *out)
{
	AUTO(buffer_free) struct buffer listing = { 0 };
	if (!file_read("/proc/modules", MAX_LISTING_BYTES, &listing))
		return;
	VEC(struct module) modules = { 0 };
	char *rest = buffer_string(&listing);
	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");
		const char *address = line ? strstr(line, " 0x") : NULL;
		if (address && strtoull(address, NULL, 16))
			VEC_PUSH(&modules, (struct module){ name, strtoull(address, NULL, 16),
							    strtoull(line, NULL, 10) });
	}
	VEC_SORT(&modules, compare_modules);
	VEC_FOR_EACH(module, &modules) {
		/* The size includes data, which newer kernels place elsewhere. */
		if (module != VEC_LAST(&modules))
			module->size = MIN(module->size, module[1].address - module->address);
		add_module(out, module);
	}
	VEC_FREE(&modules);
}

void synthesize_kernel(struct synthesis *out)
{
	struct build_id id;
	if (identify_running_kernel(&id))
		put_build_id_record(&out->build_ids, "[kernel.kallsyms]", &id, true);
	struct kernel_text text;
	if (!find_running_kernel_text(&text))
		return;
	AUTO_FREE char *name = xasprintf("[kernel.kallsyms]%s", text.anchor_name);
	add_kernel_mapping(out, name, text.start, text.end - text.start, text.start);
	synthesize_modules(out);
}

void synthesize_vdso_id(struct synthesis *out)
{
	struct build_id id;
	if (identify_running_vdso(&id) && !id.is_content_hash)
		put_build_id_record(&out->build_ids, "[vdso]", &id, false);
}

void synthesize_name(struct synthesis *out, pid_t pid, pid_t tid, const char *name)
{
	size_t start = put_record_begin(&out->records, PERF_RECORD_COMM, 0);
	put_u32(&out->records, pid);
	put_u32(&out->records, tid);
	put_padded_text(&out->records, name);
	end_record(out, start);
}

static void add_thread(struct synthesis *out, pid_t pid, pid_t tid, pid_t parent)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/comm", pid, tid);
	AUTO_FREE char *name = file_read_line(path);
	if (!name)
		return;
	/* FORK_EXEC tells readers not to copy the parent's mappings. */
	size_t start =
		put_record_begin(&out->records, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);
	const uint32_t ids[] = { pid, parent, tid, parent };
	buffer_add(&out->records, ids, sizeof(ids));
	put_u64(&out->records, 0);
	end_record(out, start);
	name[strnlen(name, 15)] = '\0'; /* /proc adds to the names of kernel workers */
	synthesize_name(out, pid, tid, name);
}

/* Reads a number, and steps over the separator after it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t value = strtoull(*text, text, base);
	*text += **text != '\0';
	return value;
}

/* The line is: start-end rwxp offset major:minor inode path */
static void add_mapping(struct synthesis *out, pid_t pid, char *line)
{
	uint64_t address = take_number(&line, 16);
	uint64_t end = take_number(&line, 16);
	const char *access = line;
	if (strnlen(access, 5) < 5 || (access[2] != 'x' && !out->maps_data))
		return;
	line += 5;
	struct buffer *records = &out->records;
	bool is_code = access[2] == 'x';
	size_t start = put_record_begin(records, PERF_RECORD_MMAP2,
					PERF_RECORD_MISC_USER |
						(is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA));
	put_u32(records, pid);
	put_u32(records, pid);
	put_u64(records, address);
	put_u64(records, end - address);
	put_u64(records, take_number(&line, 16));
	put_u32(records, take_number(&line, 16));
	put_u32(records, take_number(&line, 16));
	put_u64(records, take_number(&line, 10));
	put_u64(records, 0); /* the inode's generation */
	put_u32(records, (is_code ? PROT_EXEC : 0) | (access[0] == 'r' ? PROT_READ : 0) |
				 (access[1] == 'w' ? PROT_WRITE : 0));
	put_u32(records, access[3] == 's' ? MAP_SHARED : MAP_PRIVATE);
	line += strspn(line, " ");
	bool is_anonymous = !*line || strncmp(line, "[anon:", 6) == 0;
	line[strnlen(line, PATH_MAX - 1)] = '\0';
	put_padded_text(records, is_anonymous ? "//anon" : line);
	end_record(out, start);
}

/* The leader's list is empty once it has ended, though its other threads live on. */
static bool read_mappings(pid_t pid, const id_list *threads, struct buffer *listing)
{
	for (size_t i = 0; i < threads->count && !listing->size; i++) {
		AUTO_FREE char *path = xasprintf("/proc/%d/task/%u/maps", pid, threads->items[i]);
		if (!file_read(path, MAX_LISTING_BYTES, listing) && errno == EACCES)
			return false;
	}
	return true;
}

bool synthesize_process(struct synthesis *out, pid_t pid)
{
	struct task_status status;
	if (!read_task_status(pid, &status))
		return true;
	id_list threads = { 0 };
	list_threads(pid, &threads);
	VEC_FOR_EACH(tid, &threads)
		add_thread(out, pid, (pid_t)*tid, (pid_t)*tid == pid ? status.parent : pid);
	AUTO(buffer_free) struct buffer listing = { 0 };
	bool is_allowed = out->ignores_code || read_mappings(pid, &threads, &listing);
	VEC_FREE(&threads);
	char *rest = buffer_string(&listing);
	for (char *line; (line = strsep(&rest, "\n"));)
		add_mapping(out, pid, line);
	return is_allowed;
}
