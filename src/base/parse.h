/* Numbers and lists as users type them and as sysfs prints them. Errors are usage errors. */
#pragma once

#include "base/error.h"

typedef VEC(uint32_t) id_list;
typedef VEC(char *) name_list;

/* A whole decimal number from `least` to `most`. */
MUST_CHECK struct error *parse_number(const char *text, uint64_t least, uint64_t most,
				      uint64_t *out);

/* Adds "0,2,4-7" to `out`, and leaves it sorted and without repeats. */
MUST_CHECK struct error *parse_id_list(const char *text, id_list *out);
bool id_list_contains(const id_list *sorted, uint32_t id);

/* Adds copies of the comma-separated names, less empty ones and the spaces around them. */
void parse_name_list(const char *text, name_list *out);
void name_list_free(name_list *names);
