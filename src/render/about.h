/* What stands around a result: where the recording came from, and how far to trust it. */
#pragma once

#include "profile/profile.h"
#include "render/json.h"

/* One line, without its line end. */
void quality_write_text(struct buffer *out, const struct quality *quality);
/* For output that has no place for that line: warns with it if samples are missing. */
void quality_warn_of_loss(struct warnings *warnings, const struct profile *profile);
/* Writes the key "quality". */
void quality_write_json(struct json *json, const struct quality *quality);

void header_write_text(struct buffer *out, const struct recording *recording);
/* Writes the key "header". */
void header_write_json(struct json *json, const struct recording *recording);
