/* A line of `perf stat -x`: [time] [place [CPUs]] value, unit, event, [spread] running, percent. */
#pragma once

#include "events/counter_csv.h"

enum line_kind {
	LINE_OTHER, /* a comment, a title, or the program's own output */
	LINE_COUNT,
	LINE_DAMAGED, /* a count whose value cannot be trusted */
};

/* The strings point into the line. */
struct counter_line {
	const char *interval, *place; /* or "" */
	const char *value_text;
	struct csv_count count;
	bool is_incomplete;
};

/* Cuts `text` into its fields, in place. */
enum line_kind counter_line_parse(char *text, char separator, struct counter_line *out);
