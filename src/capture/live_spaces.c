#include "capture/live_spaces.h"

#include <sys/utsname.h>

#include "base/map.h"
#include "binary/unwind_rules.h"
#include "capture/code_mapping.h"
#include "capture/tasks.h"
#include "timeline/mappings.h"

enum {
	SPARE_ENTRIES = 1 << 14 /* so that a small state is not swept all the time */
};

struct process {
	uint32_t pid;
	int32_t threads;
	epoch_id epoch, before_exec;
};

struct processes {
	struct map index_of_pid;
	VEC(struct process) all;
};

struct live_spaces {
	struct utsname system;
	struct binary_set *binaries;
	struct spaces spaces;
	struct unwinder *unwinder;
	struct processes processes;
	size_t entries_after_sweep;
};

struct live_spaces *live_spaces_new(struct file_source files)
{
	struct live_spaces *live = xcalloc(1, sizeof(*live));
	uname(&live->system);
	live->binaries =
		binary_set_new(&(struct binary_options){ .hostname = live->system.nodename,
							 .os_release = live->system.release,
							 .files = files });
	spaces_init(&live->spaces);
	return live;
}

static void processes_free(struct processes *processes)
{
	map_free(&processes->index_of_pid);
	VEC_FREE(&processes->all);
}

void live_spaces_free(struct live_spaces *live)
{
	unwinder_free(live->unwinder);
	spaces_free(&live->spaces);
	binary_set_free(live->binaries);
	processes_free(&live->processes);
	free(live);
}

/* Valid until the next call. */
static struct process *get_process(struct processes *processes, uint32_t pid)
{
	if (map_get(&processes->index_of_pid, pid) == MAP_ABSENT) {
		map_put(&processes->index_of_pid, pid, processes->all.count);
		VEC_PUSH(&processes->all, (struct process){ pid });
	}
	return &processes->all.items[map_get(&processes->index_of_pid, pid)];
}

struct sweep {
	struct spaces old, *fresh;
	struct map moved; /* from old epochs, which forked processes share, to fresh ones */
	bool *is_mapped;  /* for each binary */
};

/* In order of address, since a mapping hides the tail of the one before it. */
static epoch_id copy_tree(struct sweep *sweep, uint32_t root, epoch_id epoch)
{
	if (!root)
		return epoch;
	struct space_node node = sweep->old.nodes.items[root];
	struct mapping mapping = sweep->old.mappings.items[node.mapping];
	if (mapping.binary)
		sweep->is_mapped[binary_index(mapping.binary)] = true;
	epoch = spaces_map(sweep->fresh, copy_tree(sweep, node.left, epoch), mapping);
	return copy_tree(sweep, node.right, epoch);
}

static epoch_id move_epoch(struct sweep *sweep, epoch_id epoch)
{
	if (map_get(&sweep->moved, epoch) == MAP_ABSENT)
		map_put(&sweep->moved, epoch, copy_tree(sweep, epoch, 0));
	return map_get(&sweep->moved, epoch);
}

/* The count of threads alone is too low if the record of a new one was lost. */
static bool has_ended(const struct process *process)
{
	return process->threads <= 0 && process_is_gone((pid_t)process->pid);
}

static size_t count_entries(const struct live_spaces *live)
{
	return live->spaces.nodes.count + live->processes.all.count;
}

/* Keeps only the present state of living processes, and the tables of what they have mapped. */
static void sweep_out_the_past(struct live_spaces *live)
{
	size_t binary_count = binary_set_count(live->binaries);
	AUTO_FREE bool *is_mapped = xcalloc(binary_count + 1, sizeof(bool));
	struct sweep sweep = { live->spaces, &live->spaces, .is_mapped = is_mapped };
	struct processes living = { 0 };
	spaces_init(&live->spaces);
	VEC_FOR_EACH(process, &live->processes.all) {
		if (has_ended(process))
			continue;
		process->epoch = move_epoch(&sweep, process->epoch);
		process->before_exec = move_epoch(&sweep, process->before_exec);
		*get_process(&living, process->pid) = *process;
	}
	processes_free(&live->processes);
	live->processes = living;
	spaces_free(&sweep.old);
	map_free(&sweep.moved);
	unwinder_free(live->unwinder); /* it remembers rules by epoch */
	live->unwinder = NULL;
	for (size_t i = 0; i < binary_count; i++)
		if (!is_mapped[i])
			binary_forget_unwind_rules(binary_set_at(live->binaries, i));
	live->entries_after_sweep = count_entries(live);
}

static void apply_mapping(struct live_spaces *live, struct cursor in, uint16_t misc)
{
	struct code_mapping code;
	if (!code_mapping_parse(in, misc, &code))
		return;
	/* Without a pid, the generated code of all processes is one binary. It has no tables. */
	const struct change change = { .kind = CHANGE_MAP,
				       .map = { code.start, code.size, code.offset } };
	const struct recording holder = { .files = { &code.file, 1, 1 } };
	struct process *process = get_process(&live->processes, code.pid);
	process->epoch = spaces_map(&live->spaces, process->epoch,
				    mapping_of_change(&holder, &change, live->binaries));
}

bool changes_spaces(uint32_t record_type)
{
	return record_type == PERF_RECORD_MMAP2 || record_type == PERF_RECORD_COMM ||
	       record_type == PERF_RECORD_FORK || record_type == PERF_RECORD_EXIT;
}

void live_spaces_apply(struct live_spaces *live, const uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));
	struct processes *processes = &live->processes;
	uint32_t pid = load_u32(in.at);
	uint32_t parent = load_u32(in.at + sizeof(pid)); /* in a fork */
	if (header.type == PERF_RECORD_MMAP2) {
		apply_mapping(live, in, header.misc);
	} else if (header.type == PERF_RECORD_EXIT) {
		get_process(processes, pid)->threads--;
	} else if (header.type == PERF_RECORD_COMM) {
		struct process *process = get_process(processes, pid);
		if (header.misc & PERF_RECORD_MISC_COMM_EXEC)
			*process = (struct process){ pid, 1, .before_exec = process->epoch };
	} else if (pid == parent || (header.misc & PERF_RECORD_MISC_FORK_EXEC)) {
		get_process(processes, pid)->threads++;
	} else {
		epoch_id inherited = get_process(processes, parent)->epoch;
		*get_process(processes, pid) = (struct process){ pid, 1, inherited };
	}
	if (count_entries(live) > 2 * live->entries_after_sweep + SPARE_ENTRIES)
		sweep_out_the_past(live);
}

bool live_spaces_unwind(struct live_spaces *live, const struct sample *sample, struct words *out)
{
	if (!live->unwinder)
		live->unwinder = unwinder_new(unwind_arch_named(NULL), &live->spaces);
	const struct process *process = get_process(&live->processes, sample->pid);
	/* While execve() is in the kernel, the registers are still those of the old program. */
	uint64_t ip;
	bool in_exec = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
		       unwinder_find_ip(live->unwinder, sample, &ip) &&
		       !spaces_find(&live->spaces, process->epoch, ip);
	return unwinder_walk(live->unwinder, sample,
			     in_exec ? process->before_exec : process->epoch, out);
}
