/* Allocation that cannot fail, scope-based clean-up, and growable arrays. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_at, first) __attribute__((format(printf, format_at, first)))
#define UNUSED __attribute__((unused))

/* Calls `release(&variable)` when the variable leaves its scope. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_pointer_at)

static inline void free_pointer_at(void *variable)
{
	free(*(void **)variable);
}

/* These end the process with a message when memory runs out. */
#define NEVER_NULL __attribute__((returns_nonnull))
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
/* For hash tables: reading a fresh page before writing it would interrupt every thread. */
NEVER_NULL void *xcalloc_touched(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *old, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void out_of_memory(void);

/* A growable array. All zeros is empty. Growing it moves the items. */
#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

NEVER_NULL void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define VEC_RESERVE(vec, wanted)                                                     \
	((vec)->items = UNLIKELY((wanted) > (vec)->capacity || !(vec)->items)        \
				? vec_grow((vec)->items, &(vec)->capacity, (wanted), \
					   sizeof(__typeof__(*(vec)->items)))        \
				: (vec)->items)
#define VEC_PUSH(vec, ...)                                                               \
	(VEC_RESERVE(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), \
	 (void)(vec)->count++)
#define VEC_LAST(vec) (&(vec)->items[(vec)->count - 1])
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
#define VEC_FOR_EACH(item, vec)                              \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)
#define VEC_SORT(vec, compare)                                                                   \
	((vec)->count > 1                                                                        \
		 ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) \
		 : (void)0)

/* -1, 0 or 1, for sort callbacks. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
