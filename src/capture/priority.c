#include "capture/priority.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/refusal.h"

enum {
	SHORTEST_SLICE_NS = 100000
};

/* The kernel's struct sched_attr, which only some C libraries declare. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

/* Returns the nice value that it reached. */
static int lower_nice_value(void)
{
	int present = getpriority(PRIO_PROCESS, 0);
	int level = PRIO_MIN;
	while (level < present && setpriority(PRIO_PROCESS, 0, level) != 0)
		level++;
	return level;
}

/* From Linux 6.12, a short slice brings no more CPU time, but brings it sooner after a wake-up. */
static void shorten_slice(void)
{
	struct scheduling own = { 0 };
	if (syscall(SYS_sched_getattr, 0, &own, sizeof(own), 0) != 0 || own.policy != SCHED_OTHER)
		return;
	own.slice_ns = SHORTEST_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &own, 0);
}

void priority_claim(struct launch *launch)
{
	if (lower_nice_value() == PRIO_MIN)
		return;
	/* Each session then gets an equal share, however many threads it has. */
	if (takt_kernel_setting("sched_autogroup_enabled", 0))
		launch_hand_over(launch);
	shorten_slice();
}
