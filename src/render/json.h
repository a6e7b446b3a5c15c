/*
 * Writes JSON as it goes, in ASCII, with each object of an array on a line of its own.
 * `key` is NULL for the outermost value and inside an array.
 */
#pragma once

#include "render/output.h"

/* Set `out` and leave the rest zero. */
struct json {
	struct output *out;
	unsigned depth;
	bool needs_comma;
	bool in_html; /* escape `<`, so that no name can end the script element */
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL gives null. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_text(struct json *json, const char *key, const char *text);
void json_unsigned(struct json *json, const char *key, uint64_t value);
/* null unless `is_known`. */
void json_maybe_unsigned(struct json *json, const char *key, uint64_t value, bool is_known);
void json_signed(struct json *json, const char *key, int64_t value);
/* null for NaN and the infinities. */
void json_fraction(struct json *json, const char *key, double value);
/* A string such as "0x1f". */
void json_hex(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
void json_unknown(struct json *json, const char *key);
