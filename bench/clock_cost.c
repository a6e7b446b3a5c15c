/* Times each way for a busy thread to read its CPU time. */
#include <err.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <sys/syscall.h>
#include <takt.h>
#include <unistd.h>

#include "calls.h"
#include "lib/arch.h"

static int task_clock;

static bool open_task_clock(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.exclude_kernel = 1,
	};
	task_clock = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	return task_clock >= 0;
}

static uint64_t read_task_clock(void)
{
	uint64_t ns;
	if (read(task_clock, &ns, sizeof(ns)) != sizeof(ns))
		err(1, "cannot read the task-clock event");
	return ns;
}

DEFINE_REPEAT(repeat_takt, takt_thread_cpu_ns())
DEFINE_REPEAT(repeat_counter, arch_ticks())
DEFINE_REPEAT(repeat_system_call, clock_ns(CLOCK_THREAD_CPUTIME_ID))
DEFINE_REPEAT(repeat_task_clock, read_task_clock())
DEFINE_REPEAT(repeat_papi, PAPI_get_virt_nsec())

int main(void)
{
	bool has_papi = PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT;
	const struct way ways[] = {
		{ "takt", repeat_takt, 100000 },
		{ "counter", arch_ticks_readable() ? repeat_counter : NULL, 100000 },
		{ "system_call", repeat_system_call, 3000 },
		{ "task_clock", open_task_clock() ? repeat_task_clock : NULL, 3000 },
		{ "papi", has_papi ? repeat_papi : NULL, 3000 },
	};
	time_in_turns(ways, sizeof(ways) / sizeof(*ways));
	printf("state %d\n", takt_thread_clock_state());
	return 0;
}
