/* A recording with all that is needed to resolve its samples. */
#pragma once

#include "profile/frames.h"
#include "timeline/timeline.h"

struct replay {
	struct recording *recording;
	struct binary_set *binaries;
	struct timeline *timeline;
	struct frame_table *frames;
	struct warnings *warnings;
};

/* `symbols` needs only the user's part and `warnings`. `progress` may be NULL. */
MUST_CHECK struct error *replay_open(struct replay *out, const char *path,
				     const struct binary_options *symbols,
				     struct progress *progress);
/* Also takes a replay that is all zeros. */
void replay_close(struct replay *replay);
