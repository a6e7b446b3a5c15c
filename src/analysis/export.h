/* What all exports share. They leave the machine, so none may tell where the kernel's code ran. */
#pragma once

#include "profile/profile.h"

/* The event called `name`, or without one the first that has samples. Warns of what is left out. */
MUST_CHECK struct error *export_choose_event(const struct profile *profile, const char *name,
					     bool keeps_others, const struct event_profile **out);

/* The wall time that the filter lets through. */
uint64_t export_duration(const struct profile *profile, const struct sample_filter *filter);

/* The symbol, or else as much as is known of the place. */
void export_add_frame_name(struct buffer *out, const struct frame *frame);
void export_add_thread_name(struct buffer *out, const struct profile_task *task);
/* Breakpoints and probes can be named after a kernel address, which this leaves out. */
void export_add_event_name(struct buffer *out, const struct event *event);
