/* What the user should hear about, gathered by code that never prints. Thread-safe. */
#pragma once

#include <pthread.h>

#include "base/intern.h"

/* All zeros is empty. */
struct warnings {
	pthread_mutex_t lock;
	struct intern_table messages; /* in order of arrival, each once */
	size_t shown;
};

/* Laid out like an error's message. `warnings` may be NULL. */
void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
/* The oldest message not yet taken, or NULL. Valid until warnings_free(). */
const char *warnings_take(struct warnings *warnings);
/* All messages so far, taken or not. Only while no other thread adds any. */
size_t warnings_count(const struct warnings *warnings);
const char *warnings_at(const struct warnings *warnings, size_t index);
void warnings_free(struct warnings *warnings);
