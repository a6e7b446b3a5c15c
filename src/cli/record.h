/* What other commands that measure share with `takt record`. */
#pragma once

#include "capture/recorder.h"
#include "cli/command.h"

/* Fills a struct target_options. */
extern const struct flag target_flags[];

flag_setter flag_add_events; /* struct takt_events */

struct record_options {
	struct recorder_options recorder;
	bool quiet;
	bool is_trace; /* every event is taken, so there is no rate to lower */
};

/* Frees what a struct record_options holds. */
void record_options_release(void *options);

/* Fills a struct record_options: the file, and the buffers on the way to it. */
extern const struct flag record_output_flags[];

/* Records, and says how it went. `reader` is the command to suggest, such as "report". */
MUST_CHECK struct error *record_and_summarize(const struct record_options *options, char **program,
					      const char *reader, struct console *console);
