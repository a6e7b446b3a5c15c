/* The text of the sample fields that describe the CPU's state. */
#pragma once

#include "base/buffer.h"
#include "perfdata/sample.h"

/* The CPU mode, as one letter in six columns. */
void script_add_mode(struct buffer *out, uint16_t misc);
/* `arch` is the recording's, or NULL. */
void script_add_registers(struct buffer *out, const struct sample *sample, const char *arch);
/* What follows a branch's two addresses. */
void script_add_branch_flags(struct buffer *out, uint64_t flags);
