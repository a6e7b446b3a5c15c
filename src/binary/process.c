#include "binary/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

enum {
	FIELDS_TO_START_TIME = 20, /* counted from the name, in proc(5) */
	NS_PER_S = 1000000000,
};

static const char *read_about(uint32_t pid, const char *name, struct buffer *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/%s", pid, name);
	out->size = 0;
	return file_read(path, 1 << 20, out) ? buffer_string(out) : "";
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

bool process_read_facts(uint32_t pid, struct process_facts *out)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	const char *field = strrchr(read_about(pid, "stat", &text), ')');
	for (unsigned i = 0; field && i < FIELDS_TO_START_TIME; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;
	out->started_ns = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) +
			  strtoll(field, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK));

	const char *status = read_about(pid, "status", &text);
	const char *users = strstr(status, "\nUid:");
	if (!users)
		return false;
	char *effective;
	(void)strtoul(users + strlen("\nUid:"), &effective, 10);
	out->user = strtoul(effective, NULL, 10);
	out->inner_pid = pid;
	const char *ids = strstr(status, "\nNSpid:");
	for (ids = ids ? ids + strlen("\nNSpid:") : ""; *ids == '\t';) {
		char *end;
		out->inner_pid = strtoul(ids + 1, &end, 10);
		ids = end;
	}
	return true;
}

static bool differs_from_ours(uint32_t pid, const char *link)
{
	AUTO_FREE char *their_path = xasprintf("/proc/%u/%s", pid, link);
	AUTO_FREE char *our_path = xasprintf("/proc/self/%s", link);
	struct stat theirs;
	struct stat ours;
	return stat(their_path, &theirs) == 0 && stat(our_path, &ours) == 0 &&
	       (theirs.st_ino != ours.st_ino || theirs.st_dev != ours.st_dev);
}

bool process_has_own_files(uint32_t pid)
{
	return differs_from_ours(pid, "ns/mnt") || differs_from_ours(pid, "root");
}

int process_open_tmp(uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/root", pid);
	struct open_how how = { O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	AUTO_CLOSE int root = open(path, (int)how.flags);
	if (root < 0)
		return -1;
	/* A link must not lead out of its root. Kernels before 5.6 can only refuse all links. */
	int tmp = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof(how));
	return tmp >= 0 ? tmp : openat(root, "tmp", (int)how.flags | O_NOFOLLOW);
}

bool may_be_on_device(int fd, uint32_t major, uint32_t minor)
{
	struct stat status;
	struct statfs system;
	if ((!major && !minor) || fstat(fd, &status) != 0 || status.st_dev == makedev(major, minor))
		return true;
	/* On these, stat() gives another device than the mapping does. */
	return fstatfs(fd, &system) == 0 && ((uint32_t)system.f_type == BTRFS_SUPER_MAGIC ||
					     system.f_type == OVERLAYFS_SUPER_MAGIC);
}
