/*
 * Copies binaries into the cache while the recording runs. One thread opens each file as soon as it
 * is mapped, before it can be deleted or replaced, and another copies those that get samples. So a
 * slow disk stalls neither the opening nor the ring buffers.
 */
#pragma once

#include <time.h>

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/warnings.h"
#include "capture/jit_follower.h"

enum mapped_kind {
	MAPPED_FILE,
	MAPPED_VDSO,
	MAPPED_KERNEL
};

/* A file, as its first MMAP2 record showed it. */
struct kept_file {
	enum mapped_kind kind;
	const char *path;
	struct build_id id; /* or, if its size is 0, these: */
	uint32_t major, minor;
	uint64_t inode;
	uint32_t pid, parent;
	uint64_t start, end, time;

	/* The caller's. */
	bool is_wanted;
	struct timespec modified;

	/* The keeper's. */
	int fd, debug_fd;
	struct timespec modified_when_opened;
};

struct keeper;
struct binary_ref;

/* `busy_descriptors` is the number that the events take. */
NEVER_NULL struct keeper *keeper_new(size_t busy_descriptors, struct warnings *warnings);
/* The file must stay where it is until keeper_finish() returns. */
void keeper_hold(struct keeper *keeper, struct kept_file *file);
/* Once for each file, after keeper_hold(). */
void keeper_keep(struct keeper *keeper, struct kept_file *file);
/* Its notes come with the keeper's. */
struct jit_follower *keeper_jit_follower(struct keeper *keeper);
/* A `struct file_source` of the files that are held. Any thread may call it. */
int keeper_lend(void *context, const struct binary_ref *ref);
/* Moves the notes that are ready to the end of `out`. */
void keeper_take_notes(struct keeper *keeper, struct buffer *out);
/* Waits for the copies. Adds a RECORD_BUILD_ID for each path that had a single build. */
void keeper_finish(struct keeper *keeper, struct buffer *build_ids);
void keeper_free(struct keeper *keeper);
