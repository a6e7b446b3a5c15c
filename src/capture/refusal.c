#include "capture/refusal.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/open.h"

long kernel_setting(const char *name, long fallback)
{
	AUTO_FREE char *path = xasprintf("/proc/sys/kernel/%s", name);
	AUTO_FREE char *line = file_read_line(path);
	return line ? strtol(line, NULL, 10) : fallback;
}

static bool belongs_to_another_user(pid_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d", tid);
	struct stat status;
	return tid > 0 && geteuid() != 0 && stat(path, &status) == 0 && status.st_uid != geteuid();
}

static struct error *explain_denial(const struct takt_event *event, pid_t tid)
{
	if (belongs_to_another_user(tid))
		return error_new("cannot measure task %d: it belongs to another user\n"
				 "Run the command with sudo.",
				 tid);
	long paranoid = kernel_setting("perf_event_paranoid", 2);
	long needed = event->attr.exclude_kernel ? 2 : 1;
	if (tid < 0)
		needed = 0;
	if (event->attr.sample_type & PERF_SAMPLE_RAW)
		needed = -1;
	if (geteuid() != 0 && paranoid > needed)
		return error_new("cannot measure %s: kernel.perf_event_paranoid is %ld\n"
				 "Run the command with sudo, or allow it: "
				 "sudo sysctl kernel.perf_event_paranoid=%ld",
				 tid < 0 ? "whole CPUs" : event->name, paranoid, needed);
	return error_new("cannot open %s: a security policy, or a missing capability, forbids it\n"
			 "In a container, start it with: --cap-add PERFMON --cap-add SYS_PTRACE",
			 event->name);
}

static struct error *explain_unsupported(const struct takt_event *event, int code)
{
	if (!event_needs_pmu(&event->attr))
		return error_new("the kernel does not support %s with these settings: %s",
				 event->name, strerror(code));
	if (event->attr.precise_ip && code != ENOENT)
		return error_new("this CPU cannot sample %s so precisely\n"
				 "Use :P for the highest precision on offer.",
				 event->name);
	if (code == EINVAL)
		return error_new("this CPU cannot count %s, or not together with its group\n"
				 "Try it without modifiers, or in a smaller group.",
				 event->name);
	return error_new("this machine has no hardware counter for %s; virtual machines often have "
			 "none\nSoftware events work everywhere: -e cpu-clock",
			 event->name);
}

static struct error *explain_code(const struct takt_event *event, pid_t tid, int code)
{
	struct rlimit limit = { 0 };
	switch (code) {
	case EACCES:
	case EPERM:
		return explain_denial(event, tid);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
	case EINVAL:
		return explain_unsupported(event, code);
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		return error_new(
			"cannot open %s: each event takes a descriptor for each thread and "
			"CPU, and the limit is %llu\n"
			"Raise it in this shell: sudo prlimit --pid $$ --nofile=1048576",
			event->name, (unsigned long long)limit.rlim_cur);
	case ENOSYS:
		return error_new("this kernel, or the sandbox around takt, has no perf_event_open\n"
				 "It needs a kernel built with CONFIG_PERF_EVENTS.");
	case EBUSY:
		return error_new("cannot open %s: another program has the counters to itself",
				 event->name);
	case ESRCH:
		return error_new("task %d has already ended", tid);
	default:
		return error_new("cannot open %s: %s", event->name, strerror(code));
	}
}

struct error *explain_open_failure(const struct takt_event *event, pid_t tid, int code)
{
	struct error *error = explain_code(event, tid, code);
	error->code = code;
	return error;
}

struct error *explain_map_failure(size_t bytes, int code)
{
	if (code != EPERM)
		return error_new("cannot map a buffer of %zu KB for each CPU: %s\n"
				 "Ask for less with -m.",
				 bytes >> 10, strerror(code));
	long allowed = kernel_setting("perf_event_mlock_kb", 0);
	return error_new(
		"cannot lock a buffer of %zu KB for each CPU: all of your recordings share "
		"%ld KB for each\nAsk for less with -m, or allow more: "
		"sudo sysctl kernel.perf_event_mlock_kb=%zu",
		bytes >> 10, allowed, allowed + 2 * (bytes >> 10));
}

char *explain_user_space_only(void)
{
	return xasprintf("measuring user space only: kernel.perf_event_paranoid is %ld\n"
			 "To include the kernel: sudo sysctl kernel.perf_event_paranoid=1",
			 kernel_setting("perf_event_paranoid", 2));
}
