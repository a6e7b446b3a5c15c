/* Whether the recording was made here, for when it has no build ids to go by. */
#include <sys/utsname.h>
#include <time.h>

#include "binary/loading.h"

static bool agrees(const char *recorded, const char *actual)
{
	return !recorded || !*recorded || strcmp(recorded, actual) == 0;
}

bool recorded_on_this_host(const struct binary_options *options)
{
	struct utsname here;
	return uname(&here) == 0 && agrees(options->hostname, here.nodename);
}

bool recorded_on_this_kernel(const struct binary_options *options)
{
	struct utsname here;
	if (uname(&here) != 0 || !recorded_on_this_host(options))
		return false;
	/* A recording that does not name its kernel may be from anywhere, unless it is fresh. */
	if (!options->os_release && options->written_at && !recorded_since_boot(options))
		return false;
	return agrees(options->os_release, here.release) && agrees(options->arch, here.machine);
}

int64_t time_of_boot(void)
{
	struct timespec uptime = { 0 };
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return time(NULL) - uptime.tv_sec;
}

bool recorded_since_boot(const struct binary_options *options)
{
	return options->written_at >= time_of_boot();
}
