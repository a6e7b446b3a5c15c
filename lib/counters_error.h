#pragma once

/* Sets the text of takt_last_error(), and returns -code. */
__attribute__((format(printf, 2, 3))) int takt_fail(int code, const char *format, ...);

int takt_fail_for_memory(void);
