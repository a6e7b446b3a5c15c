/* Two builds of one function, as text and as JSON. */
#pragma once

#include "analysis/side_by_side.h"
#include "render/json.h"
#include "render/sheet.h"

/* `columns` is the terminal's width. With 0, nothing is cut. */
void side_by_side_write_text(struct output *out, const struct side_by_side *result,
			     unsigned columns);
/* The same lines, with their ends left uncut. */
void side_by_side_lay_out(struct sheet *out, const struct side_by_side *result, unsigned columns);
void side_by_side_write_json(struct output *out, const struct side_by_side *result);
/* The same object, as part of a larger one. */
void side_by_side_write_object(struct json *json, const char *key,
			       const struct side_by_side *result);
