/* Writes a timeline as it goes, in the trace-event JSON that Perfetto opens. Any order will do. */
#pragma once

#include "render/json.h"

/* A row of the timeline, such as a thread or a CPU, within a group, such as a process. */
struct trace_track {
	uint32_t group, row;
};

void trace_begin(struct json *json);
void trace_end(struct json *json);

void trace_name_group(struct json *json, uint32_t group, const char *name);
void trace_name_track(struct json *json, struct trace_track track, const char *name);

/* The slices of one track must nest. */
void trace_slice(struct json *json, struct trace_track track, const char *name, uint64_t start_ns,
		 uint64_t duration_ns);
/* Shown as one that did not end. */
void trace_endless_slice(struct json *json, struct trace_track track, const char *name,
			 uint64_t start_ns);

/* A slice with details: between these two, write them with json_text() and the like. */
void trace_begin_slice(struct json *json, struct trace_track track, const char *name,
		       uint64_t start_ns, uint64_t duration_ns);
void trace_end_slice(struct json *json);
