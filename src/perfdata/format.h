/* The parts of the perf.data layout that <linux/perf_event.h> does not give. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define PERFDATA_MAGIC "PERFILE2"

struct file_section {
	uint64_t offset, size;
};

/* The pipe form has only `magic` and `size`, and then records. */
struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* a perf_event_attr, then the file_section of its ids */
	struct file_section attrs, data, event_types;
	uint64_t features[4]; /* a bit for each file_section that follows the data */
};

enum {
	PIPE_HEADER_SIZE = 16,
	MAX_RECORD_SIZE = UINT16_MAX
};

enum record_type {
	/* From the kernel, but newer than some of its headers. */
	RECORD_CALLCHAIN_DEFERRED = 22,

	/* From the recorder. These carry no sample id. */
	RECORD_FIRST_FROM_RECORDER = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_STAT_CONFIG = 75,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTIONS = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUPS = 17,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_BITS = 256,
};

/* In a BUILD_ID record's `misc`: the byte after the 20 of the id gives its length. */
enum {
	BUILD_ID_HAS_SIZE = 1 << 15
};

/* In a call chain: the next word is the cookie of a RECORD_CALLCHAIN_DEFERRED. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* Whether a mapping's path stands for memory that no file is behind. */
bool path_is_anonymous(const char *path);

/*
 * What only takt records goes into notes. perf refuses record types that it does not know, but
 * skips RECORD_EVENT_TYPE, which it stopped writing in 2013. So a note is such a record:
 * NOTE_MAGIC, a 64-bit kind, and the kind's fields, padded to 8 bytes. Readers skip kinds they do
 * not know.
 */
#define NOTE_MAGIC "TAKTNOTE"

enum note_kind {
	/* No fields. A recording that has this note and no NOTE_END was cut off. */
	NOTE_BEGIN = 1,
	NOTE_END = 2,
	/*
	 * Identifies a file whose MMAP2 records hold no build id: u32 major, u32 minor, u64 inode
	 * and u64 time, as in the first such record; u8 is_content_hash, u8 size, 20 bytes of id,
	 * and the path with its NUL. It holds from that time until the next note for the same file.
	 */
	NOTE_FILE_ID = 3,
	/* A string: the key under which the cache holds the kernel's symbols as they were then. */
	NOTE_KERNEL_SYMBOLS = 4,
	/*
	 * u64 index of the event, u64 count and u64 nanoseconds running, over all its descriptors.
	 * Not written for whole CPUs. The count is 0 unless the event counted all the time that it
	 * ran, so that the ratio is its rate.
	 */
	NOTE_EVENT_TOTAL = 5,
	/*
	 * A line of a JIT map: u32 pid, u32 line number, u64 since, u64 start, u64 size, and the
	 * name with its NUL. A sample takes, of the lines that hold its address, the one with the
	 * latest `since` not after its own time, or else the earliest. The higher number breaks a
	 * tie.
	 */
	NOTE_JIT_NAME = 7,
};
