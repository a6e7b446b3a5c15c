/* Tells from a mapping's path what kind of code it holds. */
#pragma once

#include "perfdata/recording.h"
#include "timeline/spaces.h"

/* `change` maps a file or a kernel symbol. Adds its binary to `binaries`. */
struct mapping mapping_of_change(const struct recording *recording, const struct change *change,
				 struct binary_set *binaries);
