/*
 * The memory that `takt regions` shares with its program: a header, then chunks, then trace pages.
 * A thread claims chunks and is their only writer. The command frees them once the thread is dead.
 */
#pragma once

#include <pthread.h>

#include "lib/arch.h"
#include "lib/buckets.h"
#include "lib/events.h"

/* Holds "PID:FD:INODE" of the command's descriptor, which the program also inherits. */
#define REGION_VARIABLE "TAKT_REGIONS"
#define REGION_MAGIC UINT64_C(0x6e676572746b6174)
#define REGION_CLAIMED UINT32_MAX

enum {
	REGION_VERSION = 1, /* raise it with any change to this file, or to what an event means */
	REGION_CHUNK_SIZE = 8192,
	REGION_MAX_CHUNKS = 1 << 18,
	REGION_TRACE_PAGES = 8192,
	REGION_SLICES_PER_PAGE = 170,
	REGION_MAX_EVENTS = 32,
	REGION_MAX_NAME = 1024,
	REGION_MAX_DEPTH = 100000,
	REGION_COMM_SIZE = 16,
	REGION_RECENT_BITS = 7,
	REGION_BRANCH_BITS = 2,
	REGION_LIFE_WORDS = 16,
};

/* An offset from the start of the memory. 0 is none. */
typedef uint32_t region_ref;

/* The same in every version. */
struct region_greeting {
	uint64_t magic;
	uint32_t version, header_size;
	uint32_t strangers; /* processes whose library has another version */
};

struct region_settings {
	uint64_t tick_scale; /* 0 where time must come from CLOCK_MONOTONIC */
	uint64_t origin;     /* time zero, in ticks or on that clock */
	uint32_t chunk_count, page_count;
	uint32_t event_count;
	uint32_t wants_cpu_time;
};

enum region_page_state {
	REGION_PAGE_FREE,
	REGION_PAGE_FILLING,
	REGION_PAGE_FULL
};

struct region_header {
	struct region_greeting greeting;
	struct region_settings settings;
	struct takt_event events[REGION_MAX_EVENTS];

	uint32_t processes;  /* that found this memory */
	uint32_t user_only;  /* a process may not count the kernel's share */
	uint32_t has_error;  /* claims `error` */
	char error[512];     /* why counters first failed */
	uint64_t attached;   /* numbers the threads */
	uint64_t uncounted;  /* calls that are in no total */
	uint64_t stray_ends; /* ends without a beginning */
	uint32_t releases;   /* changes when chunks have been freed */
	uint32_t next_page;
	uint32_t page_states[REGION_TRACE_PAGES];
	/* Per chunk: 0, REGION_CLAIMED, or one more than the index of its thread's first chunk. */
	uint32_t owners[REGION_MAX_CHUNKS];
};

/* One region's totals in one thread. */
struct region_cell {
	uint64_t calls, wall_ns, self_ns, cpu_ns, min_ns, max_ns;
	uint64_t abandoned; /* calls that were left without an end */
	region_ref name, next;
	uint32_t name_size;
	uint16_t lacks_buckets, lacks_values;
	region_ref branches[1 << REGION_BRANCH_BITS]; /* a trie over the names' hashes */
	region_ref octaves[OCTAVE_COUNT];	      /* each BUCKETS_PER_OCTAVE 64-bit counts */
	uint64_t values[];
};

/* An open call. It keeps the totals from before it, so that recursion counts no time twice. */
struct region_frame {
	region_ref cell, outer, inner;
	uint32_t depth;
	uint64_t token; /* 0 unless a scope ends it */
	uint64_t start_ns, start_cpu_ns, wall_before, cpu_before, inner_ns;
	uint64_t value_bases[];
};

/* At the start of a thread's first chunk. */
struct region_thread {
	/* A robust mutex that is never unlocked: the kernel marks it at any exit, kill or exec. */
	union {
		pthread_mutex_t mutex;
		uint32_t words[REGION_LIFE_WORDS];
	} life;
	uint32_t life_word; /* which of those gets FUTEX_OWNER_DIED */
	uint32_t pid, tid;
	char process_name[REGION_COMM_SIZE], name[REGION_COMM_SIZE];
	region_ref cells, top;
	uint32_t page; /* one more than the index of the trace page being filled */

	/* The command has no use for the rest. */
	region_ref trie, free_at, free_end, spare_chunks;
	uint32_t has_reserve;
	region_ref recent[1 << REGION_RECENT_BITS]; /* cells, by the address of the name */
};

struct region_slice {
	uint64_t start_ns, wall_ns, cell;
};

struct region_page {
	uint32_t count, owner;
	uint64_t unused;
	struct region_slice slices[REGION_SLICES_PER_PAGE];
};

static inline size_t region_chunk_at(size_t index)
{
	return (sizeof(struct region_header) / REGION_CHUNK_SIZE + 1 + index) * REGION_CHUNK_SIZE;
}

static inline size_t region_page_at(const struct region_settings *settings, size_t index)
{
	return region_chunk_at(settings->chunk_count) + index * sizeof(struct region_page);
}

static inline size_t region_memory_size(const struct region_settings *settings)
{
	return region_page_at(settings, settings->page_count);
}
