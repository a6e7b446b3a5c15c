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
MUST_CHECK struct error *result_file_commit(struct result_file *file);
/* Removes the file unless it was committed. */
void result_file_close(struct result_file *file);
