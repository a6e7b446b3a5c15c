#include "capture/refusal.h"

#include <errno.h>
#include <string.h>

struct error *explain_open_failure(const struct takt_event *event, pid_t tid, int code)
{
	struct error *error = error_new("%s", takt_explain_refusal(event, tid, code).text);
	error->code = code;
	return error;
}

struct error *explain_map_failure(size_t bytes, int code)
{
	if (code != EPERM)
		return error_new("cannot map a buffer of %zu KB for each CPU: %s\n"
				 "Ask for less with -m.",
				 bytes >> 10, strerror(code));
	long allowed = takt_kernel_setting("perf_event_mlock_kb", 0);
	return error_new(
		"cannot lock a buffer of %zu KB for each CPU: all of your recordings share "
		"%ld KB for each\nAsk for less with -m, or allow more: "
		"sudo sysctl kernel.perf_event_mlock_kb=%zu",
		bytes >> 10, allowed, allowed + 2 * (bytes >> 10));
}

void warn_of_user_space_only(struct warnings *warnings)
{
	warnings_add(warnings,
		     "measuring user space only: kernel.perf_event_paranoid is %ld\n"
		     "To include the kernel: sudo sysctl kernel.perf_event_paranoid=1",
		     takt_kernel_setting("perf_event_paranoid", 2));
}
