/* Chooses the fullest view of the scheduler that this user can record on this kernel. */
#pragma once

#include "capture/recorder.h"

/*
 * Fills in the events of `options`, which has none yet, and widens its target to all CPUs where
 * that is allowed. A warning says what a lesser view lacks.
 */
MUST_CHECK struct error *sched_plan(struct recorder_options *options, bool has_program,
				    struct warnings *warnings);
