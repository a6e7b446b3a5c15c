/*
 * An open recording. Opening makes one pass, which checks every record, keeps the few that are not
 * samples, and indexes the rest for `visit.h`. After that it does not change.
 */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/jit_name.h"
#include "base/progress.h"
#include "base/warnings.h"
#include "perfdata/event.h"

/* Where and how it was made. What the recording does not say is NULL or 0. */
struct recording_header {
	const char *hostname, *os_release, *recorder_version, *arch, *cpu_description, *cpu_id;
	const char *command_line; /* words joined by spaces */
	uint32_t cpus_online, cpus_available;
	uint64_t memory_kb;
	int64_t written_at; /* the file's modification time, in seconds since 1970 */
	uint32_t owner;	    /* of the file */
	bool is_pipe_form, is_compressed, is_directory;
	const char *kernel_symbols_key;
};

struct recording_totals {
	uint64_t first_time, last_time; /* of all records with a time that is not 0 */
	uint64_t first_sample_time, last_sample_time;
	uint64_t samples; /* sample records */
	uint64_t lost;	  /* records that the kernel dropped */
	uint64_t throttles, switch_records;
	bool has_late_loss; /* some were dropped so late that the kernel never told when */
	bool complete;	    /* false if it was cut off or damaged */
	bool has_hardware_trace, has_cpu_wide_switches;
};

/* What was mapped. Equal files are stored once. */
struct mapped_file {
	const char *path;
	struct build_id id;
	uint32_t major, minor; /* these four are 0 when the record did not have them */
	uint64_t inode, inode_generation;
};

/* Reads the build id or the inode in an MMAP2 record. False if it is damaged. */
bool mapped_file_take_identity(struct cursor *in, uint16_t misc, struct mapped_file *file);

/* The kernel's own mapping has this path, followed by the name of the symbol at its `offset`. */
#define KERNEL_PATH "[kernel.kallsyms]"

static inline bool path_is_kernel(const char *path)
{
	return strncmp(path, KERNEL_PATH, strlen(KERNEL_PATH)) == 0;
}

enum change_kind {
	CHANGE_MAP,
	CHANGE_KERNEL_MAP,
	CHANGE_KERNEL_SYMBOL, /* generated code, such as BPF; the file's path is its name */
	CHANGE_KERNEL_SYMBOL_GONE,
	CHANGE_COMM,
	CHANGE_EXEC, /* a new name, and all mappings gone */
	CHANGE_FORK,
	CHANGE_FOUND, /* a task that already ran when recording began: it inherits no mappings */
};

/* A change to a task's name or mappings. */
struct change {
	uint64_t moment; /* as in `struct sample` */
	uint64_t number; /* its place in the file, which breaks ties */
	uint32_t pid, tid;
	enum change_kind kind;
	uint32_t file; /* index into `files`, for mappings and kernel symbols */
	union {
		struct {
			uint64_t start, size, offset;
		} map;
		const char *comm; /* equal names have equal pointers */
		struct {
			uint32_t pid, tid;
		} parent;
	};
};

enum {
	MAX_CPUS = 1 << 14
};

struct cpu_activity {
	uint64_t last_time; /* of its last sample or switch record; 0 if it has none */
};

/* A time in which one CPU's records were dropped. */
struct loss {
	uint64_t from, to;
	uint32_t cpu; /* or UINT32_MAX */
};

/* An exec or an exit, which starts or ends a task's switch records without a switch. */
struct task_edge {
	uint64_t time;
	uint32_t pid, tid, cpu;
	bool is_exit;
};

struct recording {
	const char *name; /* for messages */
	struct recording_header header;
	struct recording_totals totals;
	VEC(struct event) events;
	VEC(struct cpu_activity) cpus; /* by number, if records say where they were made */
	VEC(struct loss) losses;
	VEC(struct task_edge) task_edges;
	VEC(struct mapped_file) files;
	VEC(struct change) changes;	/* in order of `moment` */
	VEC(struct jit_name) jit_names; /* in order of `since` */
	struct buffer
		tracing_data; /* tracepoint formats, as TRACING_DATA holds them; may be empty */

	const char *idle_comm; /* the name of task 0, which no record gives */

	struct intern_table strings;
	struct sample_index *index;
	struct progress *progress;
};

/* `path` is a file, a directory or "-". `warnings` and `progress` may be NULL. */
MUST_CHECK struct error *recording_open(struct recording **out, const char *path,
					struct warnings *warnings, struct progress *progress);
void recording_close(struct recording *recording);
