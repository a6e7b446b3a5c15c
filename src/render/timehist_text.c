#include "render/timehist_text.h"

#include <inttypes.h>
#include <math.h>

#include "render/cells.h"
#include "render/units.h"
#include "render/window.h"

enum {
	NAME_WIDTH = 30,
	SUMMARY_WIDTH = 117,
	NS_PER_US = 1000,
	NS_PER_MS = 1000 * NS_PER_US,
};

static void add_unknown(struct buffer *out, unsigned width)
{
	buffer_repeat(out, ' ', MAX(width, 1) - 1);
	buffer_add_char(out, '-');
}

/* After a space, in at least 5 columns. Digits are dropped and not rounded, as by perf. */
static inline void add_milliseconds(struct buffer *out, uint64_t ns, unsigned width)
{
	buffer_add_char(out, ' ');
	if (ns == UNKNOWN_NS) {
		add_unknown(out, width);
		return;
	}
	buffer_add_decimal(out, ns / NS_PER_MS, width - 4, ' ');
	buffer_add_char(out, '.');
	buffer_add_decimal(out, ns % NS_PER_MS / NS_PER_US, 3, '0');
}

/* Fills `out`, and returns how many columns the label lacks. */
static size_t make_label(struct buffer *out, const struct sched *sched,
			 const struct sched_task *task)
{
	const char *name = sched_name(sched, task->name);
	out->size = 0;
	if (name)
		name_write_text(out, name);
	else
		buffer_format(out, ":%" PRIu32, task->tid);
	if (task->tid && task->pid != NO_ID && task->pid != task->tid)
		buffer_format(out, "[%" PRIu32 "/%" PRIu32 "]", task->tid, task->pid);
	else if (task->tid)
		buffer_format(out, "[%" PRIu32 "]", task->tid);
	size_t width = window_text_width(out, 0);
	return NAME_WIDTH - MIN(width, NAME_WIDTH);
}

static const struct buffer *padded_label(struct timehist_writer *writer,
					 const struct sched_task *task)
{
	while (UNLIKELY(writer->labels.count <= task->index))
		VEC_PUSH(&writer->labels, (struct task_label){ 0 });
	struct task_label *label = &writer->labels.items[task->index];
	if (UNLIKELY(!label->text.size || label->name != task->name || label->pid != task->pid)) {
		label->name = task->name;
		label->pid = task->pid;
		size_t lacking = make_label(&label->text, writer->timehist->sched, task);
		buffer_repeat(&label->text, ' ', lacking);
	}
	return &label->text;
}

void timehist_text_titles(const struct timehist_writer *writer)
{
	buffer_format(&writer->out->text,
		      "           time    cpu  task name                       wait time  sch "
		      "delay   run time%s\n"
		      "                        [tid/pid]                          (msec)     "
		      "(msec)     (msec)\n"
		      "--------------- ------  ------------------------------  ---------  "
		      "---------  ---------%s\n",
		      writer->with_state ? "  state" : "", writer->with_state ? "  -----" : "");
}

void timehist_text_switch(struct timehist_writer *writer, const struct sched_run *run)
{
	struct buffer *out = &writer->out->text;
	const struct buffer *label = padded_label(writer, run->task);
	units_add_moment(out, run->end, 8);
	buffer_add_text(out, " [");
	buffer_add_decimal(out, run->cpu, 4, '0');
	buffer_add_text(out, "]  ");
	buffer_add(out, label->data, label->size);
	add_milliseconds(out, run->off_cpu_ns, 10);
	add_milliseconds(out, run->delay_ns, 10);
	add_milliseconds(out, run_length(run), 10);
	if (writer->with_state) {
		buffer_add_text(out, "      ");
		buffer_add_char(out, timehist_state(run));
	}
	buffer_add_char(out, '\n');
}

static void add_run_columns(struct buffer *out, const struct timehist_task *row)
{
	add_milliseconds(out, row->min_run_ns, 10);
	add_milliseconds(out, row->avg_run_ns, 11);
	add_milliseconds(out, row->max_run_ns, 11);
	if (isnan(row->run_error))
		add_unknown(out, 8);
	else
		buffer_format(out, " %7.2f", row->run_error * 100);
	buffer_format(out, " %11" PRIu64, row->migrations);
}

static void add_wait_columns(struct buffer *out, const struct timehist_task *row)
{
	for (int kind = 0; kind < ABSENCE_KINDS; kind++)
		add_milliseconds(out, known_sum_ns(&row->absences[kind]), kind ? 11 : 10);
	add_milliseconds(out, known_sum_ns(&row->delay), 11);
}

static void add_tasks(const struct timehist_writer *writer)
{
	struct buffer *out = &writer->out->text;
	buffer_format(out,
		      "\n%s summary\n%30s  parent   sched-in     run-time%s\n%49s       (msec)     "
		      "(msec)      (msec)      (msec)%s\n",
		      writer->with_state ? "Wait-time" : "Runtime", "comm",
		      writer->with_state
			      ? "      sleep      iowait     preempt       delay"
			      : "    min-run     avg-run     max-run  stddev  migrations",
		      "(count)", writer->with_state ? "      (msec)" : "       %");
	buffer_repeat(out, '-', SUMMARY_WIDTH);
	buffer_add_char(out, '\n');
	AUTO(buffer_free) struct buffer label = { 0 };
	VEC_FOR_EACH(row, &writer->timehist->tasks) {
		buffer_repeat(out, ' ', make_label(&label, writer->timehist->sched, row->task));
		buffer_add(out, label.data, label.size);
		if (row->task->parent_tid == NO_ID)
			add_unknown(out, 8);
		else
			buffer_format(out, " %7" PRIu32, row->task->parent_tid);
		buffer_format(out, " %10" PRIu64, row->sched_ins);
		add_milliseconds(out, known_sum_ns(&row->run), 12);
		(writer->with_state ? add_wait_columns : add_run_columns)(out, row);
		buffer_add_char(out, '\n');
		output_drain(writer->out);
	}
}

static void add_idle_times(struct buffer *out, const struct timehist *timehist)
{
	buffer_add_text(out, "\nIdle stats:\n");
	VEC_FOR_EACH(cpu, &timehist->cpus) {
		if (!cpu->is_seen)
			continue;
		buffer_format(out, "    CPU %2td idle for", cpu - timehist->cpus.items);
		if (cpu->idle_ns == UNKNOWN_NS) {
			buffer_add_text(out, " an unknown time\n");
			continue;
		}
		add_milliseconds(out, cpu->idle_ns, 10);
		buffer_format(out, "  msec  (%6.2f%%)", cpu->idle_share * 100);
		if (cpu->unseen_ns >= NS_PER_MS) {
			buffer_add_text(out, ", and not seen for");
			add_milliseconds(out, cpu->unseen_ns, 5);
			buffer_add_text(out, " msec");
		}
		buffer_add_char(out, '\n');
	}
}

void timehist_text_summary(const struct timehist_writer *writer)
{
	const struct timehist *timehist = writer->timehist;
	struct buffer *out = &writer->out->text;
	add_tasks(writer);
	add_idle_times(out, timehist);
	buffer_format(out,
		      "\n    Total number of unique tasks: %zu\n"
		      "Total number of context switches: %" PRIu64 "\n"
		      "           Total run time (msec):",
		      timehist->tasks.count, timehist->switches);
	add_milliseconds(out, known_sum_ns(&timehist->run), 5);
	if (timehist->run.unknown)
		buffer_format(out, "  (without %" PRIu64 " of unknown length)",
			      timehist->run.unknown);
	buffer_add_text(out, "\n    Total scheduling time (msec):");
	add_milliseconds(out, timehist->span_ns, 5);
	buffer_format(out, "  (x %zu)\n", timehist->seen_cpus);
}
