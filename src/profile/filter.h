/* Which samples count. An empty list lets all through. */
#pragma once

#include "base/parse.h"

struct sample_filter {
	name_list comms;
	name_list dsos;	   /* of the sampled address: base names or whole paths */
	name_list symbols; /* of the sampled address: as frame_add_label() gives them */
	id_list pids, tids, cpus;
	const char *time; /* in the syntax of perf's --time, or NULL */
};

void sample_filter_free(struct sample_filter *filter);
