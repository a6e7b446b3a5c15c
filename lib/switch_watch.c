#include "lib/switch_watch.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool seccomp_allows_perf;

__attribute__((constructor)) static void read_environment(void)
{
	const char *setting = secure_getenv("TAKT_SECCOMP_ALLOWS_PERF");
	seccomp_allows_perf = setting && strcmp(setting, "1") == 0;
}

static bool is_shortage(int code)
{
	return code == EMFILE || code == ENFILE || code == ENOMEM;
}

/* Another thread may be closing every descriptor, and may have reused this number. */
static bool is_still_event(int fd)
{
	uint64_t id;
	if (syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0)
		return true;
	/* A sandbox that forbids the question must not make every attempt leak a descriptor. */
	return errno == EPERM || errno == EACCES || errno == ENOSYS;
}

bool takt_watch_is_risky(void)
{
	return !seccomp_allows_perf && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
}

enum takt_clock_state takt_watch_open(const uint32_t **word)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return is_shortage(errno) ? TAKT_CLOCK_NO_RESOURCES : TAKT_CLOCK_NO_PERF_EVENTS;
	struct perf_event_mmap_page *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	enum takt_clock_state failure =
		errno == EPERM ? TAKT_CLOCK_LOCKED_MEMORY : TAKT_CLOCK_NO_RESOURCES;

	bool is_ours = is_still_event(fd);
	if (is_ours)
		syscall(SYS_close, fd);
	if (page == MAP_FAILED)
		return failure;
	if (!is_ours) {
		takt_watch_close(&page->lock);
		return TAKT_CLOCK_NO_RESOURCES;
	}
	*word = &page->lock;
	return TAKT_CLOCK_FAST;
}

void takt_watch_close(const uint32_t *word)
{
	munmap((char *)word - offsetof(struct perf_event_mmap_page, lock), getpagesize());
}
