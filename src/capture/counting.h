/* Counts events in a program, in running tasks or on CPUs, for `stat` and `stalls`. */
#pragma once

#include "base/warnings.h"
#include "capture/target.h"
#include "lib/events.h"

enum count_state {
	COUNT_VALID,
	COUNT_NOT_COUNTED, /* it never ran, or counts only in the kernel, which was left out */
	COUNT_UNSUPPORTED,
};

struct count {
	enum count_state state;
	uint64_t raw;
	uint64_t value; /* scaled for multiplexing, before the event's own `scale` */
	uint64_t enabled_ns, running_ns;
};

struct counting;

/*
 * Opens the events, in their groups, and forks `program`, which may be empty, without running it.
 * An event that this machine lacks is no error. Call counting_close() even if this fails.
 */
MUST_CHECK struct error *counting_open(struct counting **out, const struct takt_events *events,
				       const struct target_options *target, char **program,
				       struct warnings *warnings);
MUST_CHECK struct error *counting_start(struct counting *counting);
/* True once the program or the target has ended, or a signal said to stop. -1 waits for that. */
bool counting_wait(struct counting *counting, int timeout_ms);
/* The totals so far over all tasks and CPUs, one for each event. */
void counting_read(struct counting *counting, struct count *out);
uint64_t counting_elapsed_ns(const struct counting *counting);
/* The events as they were opened, with any `:u` that had to be added. */
const struct takt_events *counting_events(const struct counting *counting);
/* Ends the program if it still runs. Returns its exit status, or 0 if there was none. */
int counting_close(struct counting *counting);
