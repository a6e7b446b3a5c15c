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
	bool is_incomplete; /* some of the target's threads may be missing from it */
};

/* An event of this `attr.type` is measured by takt itself, and its `attr.config` says what. */
#define EVENT_TYPE_OWN UINT32_MAX

enum own_event {
	OWN_DURATION,
	OWN_USER_TIME, /* like the next, known only once a program has ended */
	OWN_SYSTEM_TIME,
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
/*
 * The counts since the last step. With `per_cpu`, which needs a target of CPUs, `out` has an entry
 * for each of counting_cpus() for the first event, then for the second, and so on.
 */
void counting_step(struct counting *counting, bool per_cpu, struct count *out);
/* Like counting_step(), but since the start. */
void counting_total(struct counting *counting, bool per_cpu, struct count *out);
const id_list *counting_cpus(const struct counting *counting);
struct count counting_own(const struct counting *counting, enum own_event which);
bool counting_was_interrupted(const struct counting *counting);
uint64_t counting_elapsed_ns(const struct counting *counting);
/* The events as they were opened, with any `:u` that had to be added. */
const struct takt_events *counting_events(const struct counting *counting);
/* Ends the program if it still runs. Returns its exit status, or 0 if there was none. */
int counting_close(struct counting *counting);
