/* One list of fields that serves an object of JSON, a line of CSV, and the titles above those. */
#pragma once

#include "render/csv.h"
#include "render/json.h"

struct fields {
	struct json *json; /* NULL for CSV */
	struct csv csv;
	bool only_titles;
};

/* NULL is not known. */
static inline void fields_text(struct fields *fields, const char *key, const char *text)
{
	if (fields->json)
		json_text(fields->json, key, text);
	else
		csv_text(&fields->csv, fields->only_titles ? key : text);
}

static inline void fields_number(struct fields *fields, const char *key, uint64_t value,
				 bool is_known)
{
	if (fields->json)
		json_maybe_unsigned(fields->json, key, value, is_known);
	else if (fields->only_titles)
		csv_text(&fields->csv, key);
	else
		csv_maybe_unsigned(&fields->csv, value, is_known);
}
