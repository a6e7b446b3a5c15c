/* The records that the kernel would have sent for what existed before the recording began. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

struct synthesis {
	uint64_t sample_type, id; /* of the event that the records belong to */
	bool ignores_code;	  /* a process is described without its mappings */
	bool maps_data;		  /* not only its executable mappings */
	struct buffer records;	  /* of the kernel's types */
	struct buffer build_ids;  /* RECORD_BUILD_ID */
};

/* The kernel and its modules, unless their addresses are hidden. */
void synthesize_kernel(struct synthesis *out);
void synthesize_vdso_id(struct synthesis *out);
void synthesize_name(struct synthesis *out, pid_t pid, pid_t tid, const char *name);
/* Its threads and mappings. False if the mappings may not be read. */
bool synthesize_process(struct synthesis *out, pid_t pid);
