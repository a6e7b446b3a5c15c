/*
 * A function that can fail returns `struct error *`: NULL on success, and otherwise a message that
 * the caller owns. The first line says what happened and why; further lines say what to do next.
 */
#pragma once

#include "base/memory.h"

struct error {
	char *message;
	int code;      /* the errno behind it, or 0 */
	bool is_usage; /* the command line was wrong */
};

#define MUST_CHECK __attribute__((warn_unused_result))

NEVER_NULL struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* The message, then a colon and the text of the current errno. */
NEVER_NULL struct error *error_errno(const char *format, ...) PRINTF_LIKE(1, 2);
/* Puts "context: " before the message. NULL stays NULL. */
struct error *error_context(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a line with the next step. NULL stays NULL. */
struct error *error_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_free(struct error *error);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                               \
	do {                                    \
		struct error *failure = (call); \
		if (UNLIKELY(failure))          \
			return failure;         \
	} while (0)
