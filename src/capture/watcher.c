#include "capture/watcher.h"

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/map.h"
#include "capture/code_mapping.h"
#include "capture/tasks.h"
#include "perfdata/format.h"

enum {
	RECENT_SPOTS = 2048,
	MOST_ANCESTORS = 64,	/* reused pids can form a loop */
	SPARE_PROCESSES = 1024, /* so that a short list is not swept all the time */
	SETTLING_PASSES = 3,	/* until a record has left its ring and its spots are resolved */
};

/* Stands for the callers in a stored stack copy, which may be in any file of the process. */
#define ANY_ADDRESS (UINT64_MAX << PAGE_BITS)

struct span {
	uint64_t start, end;
	struct kept_file *file; /* or, for generated code: */
	struct jit_process *jit;
};

struct process {
	uint32_t pid;
	uint32_t parent;     /* a pid, or 0 */
	uint32_t gone_since; /* the pass in which it was found to have ended, or 0 */
	bool is_needed;	     /* during a sweep */
	VEC(struct span) spans;
	struct jit_process *jit;
	struct map jit_pages; /* the sampled ones */
};

/* A page of a process in which a sample had a frame. */
struct spot {
	uint64_t page;
	uint32_t pid, pass;
};

typedef VEC(struct spot) spot_list;

struct watcher {
	uint64_t sample_type;
	struct map type_of_id; /* where an event's samples have other fields */
	struct keeper *keeper;
	struct record_counts counts;
	struct arena storage;
	struct intern_table identities;
	VEC(struct kept_file *) files; /* the newest for each identity */
	struct kept_file kernel;
	struct map process_of_pid;
	VEC(struct process) processes;
	size_t next_sweep_at; /* this many processes */
	uint32_t pass;
	uint64_t latest_time;
	spot_list spots, earlier_spots;
	struct spot recent[RECENT_SPOTS];
};

struct watcher *watcher_new(uint64_t sample_type, struct keeper *keeper)
{
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));
	watcher->sample_type = sample_type;
	watcher->keeper = keeper;
	watcher->kernel = (struct kept_file){ .kind = MAPPED_KERNEL, .fd = -1, .debug_fd = -1 };
	watcher->pass = 1;
	return watcher;
}

static struct process *get_process(struct watcher *watcher, uint32_t pid)
{
	if (map_get(&watcher->process_of_pid, pid) == MAP_ABSENT) {
		map_put(&watcher->process_of_pid, pid, watcher->processes.count);
		VEC_PUSH(&watcher->processes, (struct process){ pid });
	}
	return &watcher->processes.items[map_get(&watcher->process_of_pid, pid)];
}

static void want(struct watcher *watcher, struct kept_file *file)
{
	if (!file->is_wanted)
		keeper_keep(watcher->keeper, file);
	file->is_wanted = true;
}

/* Without a build id, only its time tells that a file was rewritten in place. */
static bool was_rewritten(struct kept_file *seen, const struct kept_file *known)
{
	struct stat status;
	if (seen->id.size || seen->kind != MAPPED_FILE || stat(seen->path, &status) != 0 ||
	    status.st_ino != seen->inode)
		return false;
	seen->modified = status.st_mtim;
	return known && (known->modified.tv_sec != seen->modified.tv_sec ||
			 known->modified.tv_nsec != seen->modified.tv_nsec);
}

static struct kept_file *get_file(struct watcher *watcher, struct kept_file *seen,
				  uint64_t inode_generation)
{
	const uint64_t inode[] = { seen->major, seen->minor, seen->inode, inode_generation };
	AUTO(buffer_free) struct buffer key = { 0 };
	buffer_add(&key, inode, sizeof(inode));
	buffer_add(&key, seen->id.bytes, BUILD_ID_MAX);
	buffer_add_text(&key, seen->path);
	uint32_t number = intern(&watcher->identities, key.data, key.size);
	if (number == watcher->files.count)
		VEC_PUSH(&watcher->files, NULL);
	struct kept_file **file = &watcher->files.items[number];
	if (was_rewritten(seen, *file) || !*file) {
		seen->path = arena_strdup(&watcher->storage, seen->path);
		*file = arena_copy(&watcher->storage, seen, sizeof(*seen));
		keeper_hold(watcher->keeper, *file);
	}
	return *file;
}

static void see_generated_code(struct watcher *watcher, const struct kept_file *seen)
{
	struct process *process = get_process(watcher, seen->pid);
	if (!process->jit) {
		process->jit = jit_follower_add(keeper_jit_follower(watcher->keeper), seen->pid,
						seen->time);
		map_free(&process->jit_pages);
		watcher->counts.changes++;
	}
	/* One span covers it all: compilers map and protect their memory in countless pieces. */
	VEC_FOR_EACH(span, &process->spans) {
		if (span->jit) {
			*span = (struct span){ MIN(span->start, seen->start),
					       MAX(span->end, seen->end), .jit = process->jit };
			return;
		}
	}
	VEC_PUSH(&process->spans, (struct span){ seen->start, seen->end, .jit = process->jit });
}

static void see_mapping(struct watcher *watcher, struct cursor in, uint16_t misc)
{
	struct code_mapping code;
	if (!code_mapping_parse(in, misc, &code))
		return;
	struct kept_file seen = {
		.kind = strcmp(code.file.path, "[vdso]") == 0 ? MAPPED_VDSO : MAPPED_FILE,
		.path = code.file.path,
		.id = code.file.id,
		.major = code.file.major,
		.minor = code.file.minor,
		.inode = code.file.inode,
		.pid = code.pid,
		.start = code.start,
		.end = code.start + code.size,
	};
	uint64_t after_time = watcher->sample_type & (PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
	seen.time = load_u64(in.end - sizeof(uint64_t) * (1 + __builtin_popcountll(after_time)));
	watcher->latest_time = MAX(watcher->latest_time, seen.time);
	if (path_is_anonymous(seen.path))
		see_generated_code(watcher, &seen);
	if (path_is_anonymous(seen.path) ||
	    (seen.kind == MAPPED_FILE && (seen.path[0] != '/' || seen.path[1] == '/')))
		return;
	watcher->counts.changes++;

	seen.parent = get_process(watcher, seen.pid)->parent;
	struct span span = { seen.start, seen.end,
			     get_file(watcher, &seen, code.file.inode_generation) };
	struct process *process = get_process(watcher, seen.pid);
	/* The span of a file that is already wanted serves only to hide a parent's. */
	VEC_FOR_EACH(old, &process->spans) {
		if (old->file == span.file && (old->start == span.start || old->file->is_wanted)) {
			*old = span;
			return;
		}
	}
	VEC_PUSH(&process->spans, span);
}

static void see_fork(struct watcher *watcher, struct cursor in, uint16_t misc)
{
	uint32_t pid = cursor_u32(&in);
	uint32_t parent = cursor_u32(&in);
	if (pid != parent && !(misc & PERF_RECORD_MISC_FORK_EXEC)) {
		struct process *process = get_process(watcher, pid);
		/* The id was another's before. */
		if (process->parent)
			process->jit = NULL;
		process->parent = parent;
		process->gone_since = 0;
		watcher->counts.changes++;
	}
}

static void see_address(struct watcher *watcher, uint32_t pid, uint64_t address)
{
	struct spot spot = { address >> PAGE_BITS, pid, watcher->pass };
	struct spot *recent = &watcher->recent[hash_u64(spot.page + pid) % RECENT_SPOTS];
	if (recent->page != spot.page || recent->pid != pid || recent->pass != spot.pass) {
		*recent = spot;
		VEC_PUSH(&watcher->spots, spot);
	}
}

void watcher_expect(struct watcher *watcher, uint64_t id, uint64_t sample_type)
{
	if (sample_type != watcher->sample_type)
		map_put(&watcher->type_of_id, id, sample_type & INT32_MAX);
}

static void see_sample(struct watcher *watcher, struct cursor in, uint16_t misc)
{
	uint64_t type = watcher->sample_type;
	if (type & PERF_SAMPLE_IDENTIFIER) {
		uint32_t own = map_get(&watcher->type_of_id, cursor_u64(&in));
		type = own == MAP_ABSENT ? type : own;
	}
	uint64_t ip = cursor_u64(&in);
	uint32_t pid = cursor_u32(&in);
	cursor_u32(&in);
	if (type & PERF_SAMPLE_TIME) {
		uint64_t time = cursor_u64(&in);
		watcher->latest_time = MAX(watcher->latest_time, time);
	}
	uint64_t skipped = type & (PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
	cursor_take_array(&in, __builtin_popcountll(skipped), sizeof(uint64_t));
	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		want(watcher, &watcher->kernel);
	else
		see_address(watcher, pid, ip);
	if (type & PERF_SAMPLE_STACK_USER)
		see_address(watcher, pid, ANY_ADDRESS);
	uint64_t context = 0;
	for (uint64_t left = type & PERF_SAMPLE_CALLCHAIN ? cursor_u64(&in) : 0;
	     left && !in.overran; left--) {
		uint64_t address = cursor_u64(&in);
		if (address >= PERF_CONTEXT_MAX)
			context = address;
		else if (context == PERF_CONTEXT_USER)
			see_address(watcher, pid, address);
	}
}

void watcher_see(struct watcher *watcher, const struct buffer *records)
{
	for (size_t at = 0; at < records->size;) {
		const struct perf_event_header *header = (const void *)(records->data + at);
		struct cursor body = cursor_over(header + 1, header->size - sizeof(*header));
		at += header->size;
		watcher->counts.samples += header->type == PERF_RECORD_SAMPLE ||
					   header->type == PERF_RECORD_SWITCH ||
					   header->type == PERF_RECORD_SWITCH_CPU_WIDE;
		if (header->type == PERF_RECORD_SAMPLE && watcher->keeper)
			see_sample(watcher, body, header->misc);
		else if (header->type == PERF_RECORD_MMAP2 && watcher->keeper)
			see_mapping(watcher, body, header->misc);
		else if (header->type == PERF_RECORD_FORK && watcher->keeper)
			see_fork(watcher, body, header->misc);
		else if (header->type == PERF_RECORD_EXIT)
			watcher->counts.exits++;
		else if (header->type == PERF_RECORD_THROTTLE)
			watcher->counts.throttles++;
		else if (header->type == PERF_RECORD_LOST)
			watcher->counts.lost += load_u64(body.at + sizeof(uint64_t));
	}
}

/* Wants every file that the process, or else its nearest ancestor, has had at that page. */
static void resolve_spot(struct watcher *watcher, struct spot spot)
{
	uint64_t address = spot.page << PAGE_BITS;
	bool found = false;
	for (int step = 0; step < MOST_ANCESTORS && !found; step++) {
		uint32_t index = map_get(&watcher->process_of_pid, spot.pid);
		if (index == MAP_ABSENT)
			return;
		struct process *process = &watcher->processes.items[index];
		VEC_FOR_EACH(span, &process->spans) {
			if (address == ANY_ADDRESS ? !span->file
						   : address < span->start || address >= span->end)
				continue;
			if (span->file) {
				want(watcher, span->file);
				found = true;
			} else if (spot.page &&
				   map_get(&process->jit_pages, spot.page) == MAP_ABSENT) {
				map_put(&process->jit_pages, spot.page, true);
				jit_follower_want(keeper_jit_follower(watcher->keeper), span->jit,
						  spot.page);
			}
		}
		spot.pid = process->parent;
	}
}

static void process_free(struct process *process)
{
	VEC_FREE(&process->spans);
	map_free(&process->jit_pages);
}

/* A forked process runs in the mappings of its ancestors. */
static void need_with_ancestors(struct watcher *watcher, uint32_t index)
{
	while (index != MAP_ABSENT && !watcher->processes.items[index].is_needed) {
		watcher->processes.items[index].is_needed = true;
		index = map_get(&watcher->process_of_pid, watcher->processes.items[index].parent);
	}
}

/* Forgets the processes that no sample can still refer to. */
static void sweep_processes(struct watcher *watcher, uint64_t passes_behind)
{
	size_t waiting = 0;
	for (uint32_t i = 0; i < watcher->processes.count; i++) {
		struct process *process = &watcher->processes.items[i];
		if (!process->gone_since && process_is_gone((pid_t)process->pid)) {
			process->gone_since = watcher->pass;
			waiting++;
		}
		if (!process->gone_since ||
		    watcher->pass - process->gone_since <= passes_behind + SETTLING_PASSES)
			need_with_ancestors(watcher, i);
	}
	map_free(&watcher->process_of_pid);
	size_t kept = 0;
	VEC_FOR_EACH(process, &watcher->processes) {
		if (!process->is_needed) {
			process_free(process);
			continue;
		}
		process->is_needed = false;
		map_put(&watcher->process_of_pid, process->pid, kept);
		watcher->processes.items[kept++] = *process;
	}
	watcher->processes.count = kept;
	/* Those that only await the next sweep must not push it ever further away. */
	watcher->next_sweep_at = kept + (kept - waiting) + SPARE_PROCESSES;
}

void watcher_end_pass(struct watcher *watcher, uint64_t passes_behind)
{
	if (watcher->keeper)
		jit_follower_set_clock(keeper_jit_follower(watcher->keeper), watcher->latest_time);
	/* A mapping can arrive one pass after its samples, in a ring that was emptied earlier. */
	VEC_FOR_EACH(spot, &watcher->earlier_spots)
		resolve_spot(watcher, *spot);
	VEC_FOR_EACH(spot, &watcher->spots)
		resolve_spot(watcher, *spot);
	spot_list spare = watcher->earlier_spots;
	watcher->earlier_spots = watcher->spots;
	watcher->spots = spare;
	watcher->spots.count = 0;
	if (watcher->processes.count > watcher->next_sweep_at)
		sweep_processes(watcher, passes_behind);
	watcher->pass++;
}

const struct record_counts *watcher_counts(const struct watcher *watcher)
{
	return &watcher->counts;
}

void watcher_free(struct watcher *watcher)
{
	VEC_FOR_EACH(process, &watcher->processes)
		process_free(process);
	VEC_FREE(&watcher->processes);
	VEC_FREE(&watcher->files);
	VEC_FREE(&watcher->spots);
	VEC_FREE(&watcher->earlier_spots);
	map_free(&watcher->process_of_pid);
	map_free(&watcher->type_of_id);
	intern_free(&watcher->identities);
	arena_free(&watcher->storage);
	free(watcher);
}
