#include "lib/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_mounted(const char *path)
{
	/* With O_DIRECTORY, looking under debugfs would make the kernel mount tracefs for good. */
	int root = open(path, O_PATH | O_CLOEXEC);
	if (root < 0)
		return -errno;
	if (faccessat(root, "events", X_OK, AT_EACCESS) == 0)
		return root;
	int code = errno;
	close(root);
	return -code;
}

static int mount_detached(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0)
		return -errno;
	int root = -1;
	/* No read-only flag here: it would apply to the one superblock that all mounts share. */
	if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	int code = errno;
	close(context);
	return root < 0 ? -code : root;
}

int takt_tracefs_open(void)
{
	int root = open_mounted("/sys/kernel/tracing");
	if (root < 0)
		root = mount_detached();
	if (root >= 0)
		return root;
	int old = open_mounted("/sys/kernel/debug/tracing");
	return old < 0 ? root : old;
}

const char *takt_tracefs_hint(void)
{
	return geteuid() ? "Tracepoints need root: run the command with sudo."
			 : "Mount it: mount -t tracefs nodev /sys/kernel/tracing";
}
