/* What to measure: which tasks, on which CPUs. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/parse.h"

/* As the flags give it. All zeros means the launched program. */
struct target_options {
	id_list pids, tids, cpus;
	bool all_cpus;
	bool no_inherit;
};

static inline bool target_names_tasks(const struct target_options *options)
{
	return options->pids.count || options->tids.count;
}

static inline bool target_names_cpus(const struct target_options *options)
{
	return options->all_cpus || options->cpus.count;
}

void target_options_free(struct target_options *options);

enum target_kind {
	TARGET_PROGRAM, /* one that takt launches */
	TARGET_TASKS,	/* running processes or threads */
	TARGET_CPUS,	/* whatever runs on them */
};

struct task {
	pid_t pid, tid;
};

struct target {
	enum target_kind kind;
	bool inherits; /* new threads and children are measured too */
	id_list cpus;
	id_list other_cpus;	/* online, but not named with -C */
	VEC(struct task) tasks; /* for TARGET_CPUS, one with ids of -1 */

	id_list processes;	 /* those whose threads all count */
	struct map known_tasks;	 /* to their index in `tasks` */
	struct map seen_running; /* processes that were already looked at */
};

/* `program` is the launched process, or 0. Call target_free() even if it fails. */
MUST_CHECK struct error *target_resolve(const struct target_options *options, pid_t program,
					struct target *out);
/* Appends the threads and children born since the last look. False if there were none for sure. */
bool target_refresh(struct target *target);
void target_free(struct target *target);
