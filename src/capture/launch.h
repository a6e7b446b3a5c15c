/* Running the measured program, and hearing the signals that end a measurement. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

struct launch {
	int signals;	 /* readable when launch_check() has news */
	pid_t pid;	 /* 0 without a program */
	bool has_ended;	 /* the program */
	int exit_status; /* as a shell gives it */
	int stop_signal; /* the signal that asked takt to stop, or 0 */

	const char *program;
	bool is_prepared;
	bool is_handed_over; /* only the first process then signals the program, so it hears once */
	int gate;	     /* the socket on which the child waits, and reports a failed exec */
	sigset_t old_mask;
	struct sigaction old_child_action;
	struct rlimit old_descriptor_limit;
};

/*
 * Takes over SIGINT, SIGTERM and SIGHUP, and raises the limit on descriptors. With a command in
 * `argv`, forks a child that waits for launch_start() and gets none of those changes.
 * Call it before starting threads, and call launch_close() even if it fails.
 */
MUST_CHECK struct error *launch_prepare(struct launch *launch, char **argv, bool stdout_to_stderr);

/*
 * Goes on in a new process with a session of its own, if one can be had. The first stays with the
 * terminal and the program, and exits as the new one does or, after 0, as the program. A signal to
 * either ends the measurement.
 */
void launch_hand_over(struct launch *launch);

/* Returns once the program has been executed. */
MUST_CHECK struct error *launch_start(struct launch *launch);

/* Passes signals on to the program. True once it has ended or takt was asked to stop. */
bool launch_check(struct launch *launch);

/* Ends the program if it still runs, waits for it, and undoes any launch_prepare(). */
void launch_close(struct launch *launch);
