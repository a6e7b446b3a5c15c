/* The counts of `takt stat` as text, as JSON, or in the columns of `perf stat -x`. */
#pragma once

#include "analysis/stat.h"
#include "render/json.h"

/* Set the first three and leave the rest zero. */
struct stat_writer {
	struct output *out;
	enum output_format format;
	const char *separator; /* for FORMAT_CSV */
	struct json json;
	bool has_intervals;
};

void stat_write_interval(struct stat_writer *writer, const struct stat_table *table,
			 uint64_t end_ns);
/* Ends the output. `subject` says what was counted. JSON takes the `notes`, which may be NULL. */
void stat_write_total(struct stat_writer *writer, const struct stat_table *table,
		      const char *subject, struct warnings *notes);
/* Takes the `notes`, as lines that readers of the columns skip. */
void stat_write_comments(struct stat_writer *writer, struct warnings *notes);
