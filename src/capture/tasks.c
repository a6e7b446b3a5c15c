#include "capture/tasks.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <signal.h>

#include "base/file.h"

static void list_numbers(const char *path, id_list *out)
{
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			VEC_PUSH(out, (uint32_t)strtoul(entry->d_name, NULL, 10));
	closedir(folder);
}

void list_processes(id_list *out)
{
	list_numbers("/proc", out);
}

void list_threads(pid_t pid, id_list *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
	list_numbers(path, out);
}

static int status_field(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	return line ? (int)strtol(line + strlen(label), NULL, 10) : 0;
}

bool read_task_status(pid_t tid, struct task_status *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", tid);
	AUTO(buffer_free) struct buffer status = { 0 };
	if (!file_read(path, 1 << 20, &status))
		return false;
	out->pid = status_field(buffer_string(&status), "\nTgid:");
	out->parent = status_field(buffer_string(&status), "\nPPid:");
	out->threads = status_field(buffer_string(&status), "\nThreads:");
	out->is_zombie = strstr(buffer_string(&status), "\nState:\tZ") != NULL;
	return out->pid > 0;
}

bool process_is_gone(pid_t pid)
{
	return kill(pid, 0) != 0 && errno == ESRCH;
}
