/* A running process, which may have its own root, mounts and process ids. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_facts {
	uint32_t inner_pid; /* as it knows itself */
	uid_t user;
	int64_t started_ns; /* since 1970, to within a clock tick */
};

/* False if there is no such process. */
bool process_read_facts(uint32_t pid, struct process_facts *out);
/* Whether its paths can mean other files than ours. False once it has ended. */
bool process_has_own_files(uint32_t pid);
/* Its /tmp, for openat(), or -1. */
int process_open_tmp(uint32_t pid);

/* Whether the open file can be one that a mapping showed on that device, since the last boot. */
bool may_be_on_device(int fd, uint32_t major, uint32_t minor);
