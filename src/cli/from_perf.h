/* What to tell someone who types a command or flag of perf's that takt lacks. */
#pragma once

#include "base/error.h"

/* `command` is the one that `word` followed, or empty. Returns `error`, with a hint added. */
struct error *hint_at_equivalent(struct error *error, const char *command, const char *word);
