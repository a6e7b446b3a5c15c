/* What is running, as /proc shows it. */
#pragma once

#include <sys/types.h>

#include "base/parse.h"

/* These append to `out`. What has gone meanwhile is left out. */
void list_processes(id_list *out);
void list_threads(pid_t pid, id_list *out);

struct task_status {
	pid_t pid, parent;
	int threads;
	bool is_zombie;
};

bool read_task_status(pid_t tid, struct task_status *out);
/* It has ended and been reaped. */
bool process_is_gone(pid_t pid);
