/* What stands around a result: where the recording came from, and how far to trust it. */
#pragma once

#include "profile/profile.h"
#include "render/json.h"

/* One line, without its line end. */
void quality_write_text(struct buffer *out, const struct quality *quality);
/* Writes the key "quality". */
void quality_write_json(struct json *json, const struct quality *quality);

void header_write_text(struct buffer *out, const struct recording *recording);
/* Writes the key "header". */
void header_write_json(struct json *json, const struct recording *recording);
