/* The scheduler's switches one by one, their summary, and their timeline. */
#pragma once

#include "analysis/timehist.h"
#include "profile/quality.h"
#include "render/json.h"

/* A task's column as last written, since building it costs more than the rest of a line. */
struct task_label {
	uint32_t name, pid;
	struct buffer text;
};

/* Set the first group of fields and leave the rest zero. */
struct timehist_writer {
	const struct timehist *timehist;
	struct output *out;
	enum output_format format;
	bool with_switches, with_summary, with_state;

	struct json json;
	VEC(struct task_label) labels;
};

void timehist_write_start(struct timehist_writer *writer);
void timehist_write_switch(struct timehist_writer *writer, const struct sched_run *run);
void timehist_write_end(struct timehist_writer *writer, const struct quality *quality);
void timehist_writer_free(struct timehist_writer *writer);

/* Between trace_begin() and trace_end(). The names come after the replay. */
void timehist_trace_run(struct json *json, const struct timehist *timehist,
			const struct sched_run *run, struct time_range part);
void timehist_trace_names(struct json *json, const struct timehist *timehist);
