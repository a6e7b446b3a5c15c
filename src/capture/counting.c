#include "capture/counting.h"

#include <poll.h>

#include "capture/counter_set.h"
#include "capture/launch.h"
#include "capture/monotonic.h"
#include "capture/tasks.h"

enum {
	/* A counter without a buffer cannot be polled for the end of its task. */
	LOOK_EVERY_MS = 10
};

struct counting {
	struct launch launch;
	struct target target;
	struct counter_set set;
	size_t ended; /* of the processes or threads that were named */
	uint64_t start_ns, end_ns, step_ns;
	struct rusage earlier_children;
};

/* A first thread stays a zombie while the others of its process run. */
static bool has_ended(pid_t id, bool is_process)
{
	struct task_status status;
	return !read_task_status(id, &status) ||
	       (status.is_zombie && (!is_process || status.threads == 1));
}

static bool tasks_have_ended(struct counting *counting)
{
	const struct target *target = &counting->target;
	bool are_processes = target->processes.count;
	for (; counting->ended < (are_processes ? target->processes.count : target->tasks.count);
	     counting->ended++)
		if (!has_ended(are_processes ? (pid_t)target->processes.items[counting->ended]
					     : target->tasks.items[counting->ended].tid,
			       are_processes))
			return false;
	return true;
}

struct error *counting_open(struct counting **out, const struct takt_events *events,
			    const struct target_options *target, char **program,
			    struct warnings *warnings)
{
	struct counting *counting = *out = xcalloc(1, sizeof(*counting));
	getrusage(RUSAGE_CHILDREN, &counting->earlier_children);
	TRY(launch_prepare(&counting->launch, program, false));
	TRY(target_resolve(target, counting->launch.pid, &counting->target));
	TRY(counter_set_open(&counting->set, events, &counting->target, warnings));
	if (counting->target.kind == TARGET_TASKS && !counting->set.counters.count &&
	    tasks_have_ended(counting))
		return error_new("the target ended before takt could attach to it");
	return NULL;
}

struct error *counting_start(struct counting *counting)
{
	counting->start_ns = monotonic_ns();
	if (counting->target.kind != TARGET_PROGRAM)
		counter_set_enable(&counting->set);
	/* A fork that was under way may have copied a counter just before it was enabled. */
	if (counting->target.kind == TARGET_TASKS && counting->target.inherits)
		counter_set_enable(&counting->set);
	return launch_start(&counting->launch);
}

bool counting_wait(struct counting *counting, int timeout_ms)
{
	bool watches_tasks = counting->target.kind == TARGET_TASKS && !counting->launch.pid;
	for (int left = timeout_ms; !counting->end_ns;) {
		int slice =
			watches_tasks && (left < 0 || left > LOOK_EVERY_MS) ? LOOK_EVERY_MS : left;
		uint64_t before = monotonic_ms();
		poll(&(struct pollfd){ counting->launch.signals, POLLIN, 0 }, 1, slice);
		if (launch_check(&counting->launch) ||
		    (watches_tasks && tasks_have_ended(counting))) {
			counter_set_disable(&counting->set);
			counting->end_ns = monotonic_ns();
		} else if (timeout_ms >= 0 && (left -= (int)(monotonic_ms() - before)) <= 0) {
			return false;
		}
	}
	return true;
}

uint64_t counting_elapsed_ns(const struct counting *counting)
{
	return (counting->end_ns ? counting->end_ns : monotonic_ns()) - counting->start_ns;
}

static uint64_t ns_between(struct timeval from, struct timeval to)
{
	return (uint64_t)((to.tv_sec - from.tv_sec) * 1000000 + to.tv_usec - from.tv_usec) * 1000;
}

struct count counting_own(const struct counting *counting, enum own_event which)
{
	uint64_t elapsed = counting_elapsed_ns(counting);
	uint64_t value = elapsed;
	if (which != OWN_DURATION) {
		struct rusage now;
		if (counting->target.kind == TARGET_TASKS || !counting->launch.has_ended ||
		    getrusage(RUSAGE_CHILDREN, &now) != 0)
			return (struct count){ COUNT_NOT_COUNTED };
		const struct rusage *earlier = &counting->earlier_children;
		value = which == OWN_USER_TIME ? ns_between(earlier->ru_utime, now.ru_utime)
					       : ns_between(earlier->ru_stime, now.ru_stime);
	}
	return (struct count){ COUNT_VALID, value, value, elapsed, elapsed };
}

static void gather(struct counting *counting, bool is_step, size_t places, struct count *out)
{
	uint64_t since = is_step ? counting->step_ns : 0;
	uint64_t span = counting_elapsed_ns(counting) - since;
	counter_set_read(&counting->set);
	counter_set_sum(&counting->set, is_step, places, out);
	for (size_t i = 0; i < counting->set.events.count; i++) {
		const struct perf_event_attr *attr = &counting->set.events.items[i].attr;
		if (attr->type == EVENT_TYPE_OWN && attr->config == OWN_DURATION)
			out[i * places] = (struct count){ COUNT_VALID, span, span, span, span };
		else if (attr->type == EVENT_TYPE_OWN && !since)
			out[i * places] = counting_own(counting, (enum own_event)attr->config);
	}
	if (is_step)
		counting->step_ns += span;
}

void counting_total(struct counting *counting, bool per_cpu, struct count *out)
{
	gather(counting, false, per_cpu ? counting->target.cpus.count : 1, out);
}

void counting_step(struct counting *counting, bool per_cpu, struct count *out)
{
	gather(counting, true, per_cpu ? counting->target.cpus.count : 1, out);
}

const id_list *counting_cpus(const struct counting *counting)
{
	return &counting->target.cpus;
}

bool counting_was_interrupted(const struct counting *counting)
{
	return counting->launch.stop_signal;
}

const struct takt_events *counting_events(const struct counting *counting)
{
	return &counting->set.events;
}

int counting_close(struct counting *counting)
{
	counter_set_close(&counting->set);
	launch_close(&counting->launch);
	int status = counting->launch.exit_status;
	target_free(&counting->target);
	free(counting);
	return status;
}
