/* The flags that all commands which read a recording share. */
#pragma once

#include "cli/command.h"
#include "profile/filter.h"
#include "profile/replay.h"

struct input_options {
	const char *path; /* NULL for the default */
	struct binary_options symbols;
};

extern const struct flag input_flags[];	 /* fill a struct input_options */
extern const struct flag filter_flags[]; /* fill a struct sample_filter */

/* Opens the recording, and starts to show progress. */
MUST_CHECK struct error *input_open(struct replay *out, const struct input_options *options,
				    struct console *console);
/* Refuses an `output`, which may be NULL, that would replace the recording. */
MUST_CHECK struct error *input_check_output(const struct input_options *options,
					    const char *output);
