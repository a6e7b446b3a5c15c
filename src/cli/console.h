/* Standard error: errors, warnings and progress. */
#pragma once

#include "base/progress.h"
#include "base/warnings.h"

struct console {
	char **argv;		  /* the whole command line */
	struct warnings warnings; /* printed when the command ends, or by console_flush() */
	struct progress progress;
	int exit_status;
	bool quiet; /* drop warnings and progress */

	pthread_t painter;
	pthread_mutex_t lock;
	pthread_cond_t stop_asked;
	bool painting;
};

/* Prints "takt: " and the message, kept harmless to a terminal, with later lines indented. */
void console_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* On a terminal, draws `console->progress` once the work has taken a second. */
void console_show_progress(struct console *console);

/* Takes the progress line away, and prints the warnings so far. */
void console_flush(struct console *console);
