/* Decides which tasks and which frames share a row. Private to the report. */
#pragma once

#include "analysis/report.h"

/* Fills `tasks`. Returns the index there of each of the profile's tasks, for the caller to free. */
uint32_t *report_group_tasks(struct report *report);
/* Fills `row_frames`. */
void report_group_frames(struct report *report);
/* Like strcmp(), with NULL last. */
int compare_names(const char *a, const char *b);
