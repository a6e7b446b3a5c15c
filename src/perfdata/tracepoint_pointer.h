/* The kernel's %p conversions that print what a pointer leads to. */
#pragma once

#include "perfdata/tracepoint.h"

/* `form` is what follows %p, such as "I4". Returns false if it is unknown or `data` too short. */
bool pointer_form_add(struct buffer *out, const char *form, struct raw_bytes data);

/* Two digits for each byte. */
void hex_bytes_add(struct buffer *out, struct raw_bytes data, const char *separator);
