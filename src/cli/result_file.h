/* A text file that a command writes. An earlier one becomes NAME.old once the new one is whole. */
#pragma once

#include "capture/destination.h"
#include "render/output.h"

/* All zeros is closed. */
struct result_file {
	struct output out;
	const char *name;
	struct destination destination;
	bool has_destination;
};

/* NULL is standard error, and "-" standard output. */
MUST_CHECK struct error *result_file_open(struct result_file *file, const char *name);
/*
 * The same, but a page goes to standard output by default, and has its stream to itself: what a
 * child prints there goes to standard error. A terminal is refused.
 */
MUST_CHECK struct error *result_file_open_as(struct result_file *file, const char *name,
					     enum output_format format);
MUST_CHECK struct error *result_file_commit(struct result_file *file);
/* Removes the file unless it was committed. */
void result_file_close(struct result_file *file);
