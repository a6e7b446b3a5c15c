/* What each process has mapped, as of the last record applied. It forgets processes that ended. */
#pragma once

#include "unwind/unwinder.h"

struct live_spaces;

NEVER_NULL struct live_spaces *live_spaces_new(struct file_source files);
void live_spaces_free(struct live_spaces *live);

bool changes_spaces(uint32_t record_type);
/* Records must come in order of time. */
void live_spaces_apply(struct live_spaces *live, const uint8_t *record);
/* As unwinder_walk(), in the sample's process. */
bool live_spaces_unwind(struct live_spaces *live, const struct sample *sample, struct words *out);
