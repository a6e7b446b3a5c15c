#include "render/timehist.h"

#include "render/about.h"
#include "render/fields.h"
#include "render/timehist_text.h"
#include "render/trace.h"

enum {
	CPU_GROUP = 1 << 22, /* above every process id, so that Perfetto takes it for none */
};

/* UNKNOWN_NS stands for any number that is not known. */
static inline void put_number(struct fields *fields, const char *key, uint64_t value)
{
	fields_number(fields, key, value, value != UNKNOWN_NS);
}

static inline void put_id(struct fields *fields, const char *key, uint32_t id)
{
	fields_number(fields, key, id, id != NO_ID);
}

static struct fields begin_row(struct timehist_writer *writer, bool only_titles)
{
	if (writer->format == FORMAT_CSV)
		return (struct fields){ NULL, { writer->out }, only_titles };
	json_begin_object(&writer->json, NULL);
	return (struct fields){ &writer->json };
}

static void end_row(struct fields *fields)
{
	if (fields->json)
		json_end_object(fields->json);
	else
		csv_end_line(&fields->csv);
}

static void put_task(struct fields *fields, const struct sched *sched,
		     const struct sched_task *task)
{
	fields_text(fields, "comm", sched_name(sched, task->name));
	put_id(fields, "tid", task->tid);
	put_id(fields, "pid", task->tid ? task->pid : 0);
}

static void write_switch(struct timehist_writer *writer, const struct sched_run *run,
			 bool only_titles)
{
	struct fields fields = begin_row(writer, only_titles);
	put_number(&fields, "time_ns", run->end);
	put_number(&fields, "cpu", run->cpu);
	put_task(&fields, writer->timehist->sched, run->task);
	put_number(&fields, "wait_ns", run->off_cpu_ns);
	put_number(&fields, "delay_ns", run->delay_ns);
	put_number(&fields, "run_ns", run_length(run));
	fields_text(&fields, "state", (char[]){ timehist_state(run), 0 });
	end_row(&fields);
}

static void write_task(struct timehist_writer *writer, const struct timehist_task *row,
		       bool only_titles)
{
	struct fields fields = begin_row(writer, only_titles);
	put_task(&fields, writer->timehist->sched, row->task);
	put_id(&fields, "parent_tid", row->task->parent_tid);
	put_number(&fields, "sched_ins", row->sched_ins);
	put_number(&fields, "runtime_ns", known_sum_ns(&row->run));
	put_number(&fields, "min_run_ns", row->min_run_ns);
	put_number(&fields, "avg_run_ns", row->avg_run_ns);
	put_number(&fields, "max_run_ns", row->max_run_ns);
	put_number(&fields, "migrations", row->migrations);
	put_number(&fields, "sleep_ns", known_sum_ns(&row->absences[ABSENCE_SLEEP]));
	put_number(&fields, "iowait_ns", known_sum_ns(&row->absences[ABSENCE_IO_WAIT]));
	put_number(&fields, "preempt_ns", known_sum_ns(&row->absences[ABSENCE_PREEMPTED]));
	put_number(&fields, "total_delay_ns", known_sum_ns(&row->delay));
	put_number(&fields, "unknown_runs", row->run.unknown);
	put_number(&fields, "unknown_delays", row->delay.unknown);
	end_row(&fields);
}

static void write_tasks(struct timehist_writer *writer)
{
	VEC_FOR_EACH(row, &writer->timehist->tasks)
		write_task(writer, row, false);
}

void timehist_write_start(struct timehist_writer *writer)
{
	static const struct sched_task nobody = { .name = UNKNOWN_NAME };
	if (writer->format == FORMAT_JSON) {
		writer->json.out = writer->out;
		json_begin_object(&writer->json, NULL);
		if (writer->with_switches)
			json_begin_array(&writer->json, "switches");
	} else if (writer->format == FORMAT_TEXT) {
		if (writer->with_switches)
			timehist_text_titles(writer);
	} else if (writer->with_switches) {
		write_switch(writer, &(struct sched_run){ &nobody }, true);
	} else if (writer->with_summary) {
		write_task(writer, &(struct timehist_task){ &nobody }, true);
	}
}

void timehist_write_switch(struct timehist_writer *writer, const struct sched_run *run)
{
	if (writer->format == FORMAT_TEXT)
		timehist_text_switch(writer, run);
	else
		write_switch(writer, run, false);
	output_drain(writer->out);
}

static void write_json_summary(struct timehist_writer *writer)
{
	const struct timehist *timehist = writer->timehist;
	json_unsigned(&writer->json, "duration_ns", timehist->span_ns);
	json_begin_array(&writer->json, "tasks");
	write_tasks(writer);
	json_end_array(&writer->json);
	json_begin_array(&writer->json, "cpus");
	VEC_FOR_EACH(cpu, &timehist->cpus) {
		if (!cpu->is_seen)
			continue;
		struct fields fields = begin_row(writer, false);
		put_number(&fields, "cpu", (uint64_t)(cpu - timehist->cpus.items));
		put_number(&fields, "idle_ns", cpu->idle_ns);
		put_number(&fields, "unseen_ns", cpu->unseen_ns);
		end_row(&fields);
	}
	json_end_array(&writer->json);
}

void timehist_write_end(struct timehist_writer *writer, const struct quality *quality)
{
	if (writer->format == FORMAT_JSON) {
		if (writer->with_switches)
			json_end_array(&writer->json);
		if (writer->with_summary)
			write_json_summary(writer);
		json_bool(&writer->json, "has_wakeups",
			  sched_coverage(writer->timehist->sched)->has_wakeups);
		quality_write_json(&writer->json, quality);
		json_end_object(&writer->json);
	} else if (writer->with_summary && writer->format == FORMAT_CSV) {
		write_tasks(writer);
	} else if (writer->with_summary) {
		timehist_text_summary(writer);
	}
}

void timehist_writer_free(struct timehist_writer *writer)
{
	VEC_FOR_EACH(label, &writer->labels)
		buffer_free(&label->text);
	VEC_FREE(&writer->labels);
}

static struct trace_track track_of(size_t cpu)
{
	return (struct trace_track){ CPU_GROUP, CPU_GROUP + 1 + (uint32_t)cpu };
}

void timehist_trace_run(struct json *json, const struct timehist *timehist,
			const struct sched_run *run, struct time_range part)
{
	const char *name = sched_name(timehist->sched, run->task->name);
	struct fields fields = { json };
	trace_begin_slice(json, track_of(run->cpu), name ? name : "[unknown]", part.from,
			  part.to - part.from);
	put_id(&fields, "tid", run->task->tid);
	put_id(&fields, "pid", run->task->pid);
	put_number(&fields, "delay_ns", run->delay_ns);
	fields_text(&fields, "state", run->state ? (char[]){ run->state, 0 } : NULL);
	trace_end_slice(json);
}

void timehist_trace_names(struct json *json, const struct timehist *timehist)
{
	trace_name_group(json, CPU_GROUP, "CPUs");
	for (size_t cpu = 0; cpu < timehist->cpus.count; cpu++) {
		if (!timehist->cpus.items[cpu].is_seen)
			continue;
		AUTO_FREE char *name = xasprintf("CPU %zu", cpu);
		trace_name_track(json, track_of(cpu), name);
	}
}
