/* Names and amounts from a recording, as every text table and the browser show them. */
#pragma once

#include "profile/profile.h"

/* Made printable. NULL is "[unknown]". */
void name_write_text(struct buffer *out, const char *name);
/* frame_add_label(), made printable, and the mark of an inlined frame. */
void frame_write_text(struct buffer *out, const struct frame *frame);
/* The time that `period` stands for, with "~" before an estimate. */
void period_write_time(struct buffer *out, const struct event_profile *event, uint64_t period);
