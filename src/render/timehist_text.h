/* The text form of timehist, in perf's columns. */
#pragma once

#include "render/timehist.h"

void timehist_text_titles(const struct timehist_writer *writer);
void timehist_text_switch(struct timehist_writer *writer, const struct sched_run *run);
void timehist_text_summary(const struct timehist_writer *writer);

/* The kernel calls the idle task runnable; perf shows it as I. */
static inline char timehist_state(const struct sched_run *run)
{
	return (char)(run->task->tid ? run->state : 'I');
}
