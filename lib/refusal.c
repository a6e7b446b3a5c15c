#include "lib/refusal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

long takt_kernel_setting(const char *name, long fallback)
{
	char text[128];
	snprintf(text, sizeof(text), "/proc/sys/kernel/%s", name);
	FILE *file = fopen(text, "re");
	if (!file)
		return fallback;
	long value = fgets(text, sizeof(text), file) ? strtol(text, NULL, 10) : fallback;
	fclose(file);
	return value;
}

bool takt_refusal_is_lack(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP ||
	       code == EINVAL;
}

__attribute__((format(printf, 1, 2))) static struct takt_refusal say(const char *format, ...)
{
	struct takt_refusal refusal;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(refusal.text, sizeof(refusal.text), format, arguments);
	va_end(arguments);
	return refusal;
}

static bool belongs_to_another_user(pid_t tid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d", tid);
	struct stat status;
	return tid > 0 && geteuid() != 0 && stat(path, &status) == 0 && status.st_uid != geteuid();
}

static struct takt_refusal explain_denial(const struct takt_event *event, pid_t tid)
{
	if (belongs_to_another_user(tid))
		return say("cannot measure task %d: it belongs to another user\n"
			   "Run the command with sudo.",
			   tid);
	long paranoid = takt_kernel_setting("perf_event_paranoid", 2);
	long needed = event->attr.exclude_kernel ? 2 : 1;
	if (tid < 0)
		needed = 0;
	if (event->attr.sample_type & PERF_SAMPLE_RAW)
		needed = -1;
	if (geteuid() != 0 && paranoid > needed)
		return say("cannot measure %s: kernel.perf_event_paranoid is %ld\n"
			   "Run the command with sudo, or allow it: "
			   "sudo sysctl kernel.perf_event_paranoid=%ld",
			   tid < 0 ? "whole CPUs" : event->name, paranoid, needed);
	return say("cannot open %s: a security policy, or a missing capability, forbids "
		   "it\n" TAKT_CONTAINER_HINT,
		   event->name);
}

static struct takt_refusal explain_unsupported(const struct takt_event *event, int code)
{
	if (event->attr.type == PERF_TYPE_BREAKPOINT)
		return say("this CPU cannot watch %s\n"
			   "Align the address to a length of 1, 2, 4 or 8. On x86, use rw for r.",
			   event->name);
	if (event->pmu[0] && !event->on_core_pmu && event->attr.sample_period &&
	    takt_event_needs_pmu(&event->attr))
		return say("the PMU %s cannot sample %s with these settings\n"
			   "Most PMUs outside the cores can only count.",
			   event->pmu, event->name);
	if (!takt_event_needs_pmu(&event->attr))
		return say("the kernel does not support %s with these settings: %s", event->name,
			   strerror(code));
	if (event->attr.precise_ip && code != ENOENT)
		return say("this CPU cannot sample %s so precisely\n"
			   "Use :P for the highest precision on offer.",
			   event->name);
	if (code == EINVAL)
		return say("this CPU cannot count %s, or not together with its group\n"
			   "Try it without modifiers, or in a smaller group.",
			   event->name);
	struct takt_pmu cores[TAKT_MAX_CORE_PMUS];
	if (!event->pmu[0] && !takt_core_pmus(NULL, cores))
		return say(TAKT_NEEDS_PMU, event->name);
	return say("this machine has no counter for %s\nSee what it has: takt list", event->name);
}

struct takt_refusal takt_explain_refusal(const struct takt_event *event, pid_t tid, int code)
{
	struct rlimit limit = { 0 };
	if (event->unsupported[0])
		return say("%s", event->unsupported);
	if (event->has_cpumask && tid >= 0)
		return say("%s counts a whole chip or device, and cannot follow a task\n"
			   "Measure the whole machine, with -a.",
			   event->name);
	if (code == ENOSPC && event->attr.type == PERF_TYPE_BREAKPOINT)
		return say("no debug register is left for %s\nWatch fewer addresses.", event->name);
	if (takt_refusal_is_lack(code))
		return explain_unsupported(event, code);
	switch (code) {
	case EACCES:
	case EPERM:
		return explain_denial(event, tid);
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		return say("cannot open %s: each event takes a descriptor for each thread and "
			   "CPU, and the limit is %llu\n"
			   "Raise it in this shell: sudo prlimit --pid $$ --nofile=1048576",
			   event->name, (unsigned long long)limit.rlim_cur);
	case ENOSYS:
		return say(
			"this kernel, or the sandbox around the program, has no perf_event_open\n"
			"It needs a kernel built with CONFIG_PERF_EVENTS.");
	case EBUSY:
		return say("cannot open %s: another program has the counters to itself",
			   event->name);
	case ESRCH:
		return say("task %d has already ended", tid);
	default:
		return say("cannot open %s: %s", event->name, strerror(code));
	}
}
