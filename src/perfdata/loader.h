/* What the parts of the reader share while they open a recording. */
#pragma once

#include "base/cursor.h"
#include "perfdata/cycle_rate.h"
#include "perfdata/index.h"
#include "perfdata/spool.h"

enum {
	MAX_EVENTS = 1 << 14
};

/* A build id that the recording gives apart from the mappings. */
struct listed_id {
	struct mapped_file file; /* only a note gives device and inode */
	uint64_t since;
	bool is_note, is_kernel;
};

struct counter_total {
	uint64_t value;
	size_t seen_in; /* the number of blocks when it last got a baseline */
};

struct loader {
	struct recording *recording;
	struct warnings *warnings;

	struct intern_table file_numbers;
	VEC(struct listed_id) listed_ids;
	VEC(uint64_t) samples_before_change;
	VEC(struct cycle_rate *) cycle_rates; /* by event; NULL for others than cycles */
	struct map counter_by_stream;
	VEC(struct counter_total) counter_totals;

	struct spool spool; /* for samples that came compressed */
	uint64_t damaged_records;
	uint64_t lost_in_rings, lost_in_totals, lost_in_hardware;
	bool awaits_end_note;
};

/* Marks the recording as not complete, and says why unless it has said so already. */
void loader_mark_incomplete(struct loader *loader, const char *format, ...) PRINTF_LIKE(2, 3);

/* events.c */

/* `attr` may be shorter or longer than ours. */
MUST_CHECK struct error *load_event(struct loader *loader, struct cursor attr, struct cursor ids);
void name_event(struct loader *loader, size_t index, const char *name);
/* As perf named tracepoints until 3.11. */
void name_tracepoint(struct loader *loader, uint64_t config, struct cursor name);
MUST_CHECK struct error *finish_events(struct loader *loader);

/* features.c: returns false if the section is damaged. */

bool feature_is_wanted(uint64_t feature);
bool load_feature(struct loader *loader, uint64_t feature, struct cursor in);

/* files.c */

uint32_t number_file(struct loader *loader, const struct mapped_file *file);
/* `in` is the body of a BUILD_ID record. */
bool load_build_id(struct loader *loader, uint16_t misc, struct cursor in);
bool load_file_note(struct loader *loader, struct cursor in);
/* Gives the listed ids to the mappings, which must be in order. */
void apply_listed_ids(struct loader *loader);

/* records.c */

/* Any whole record that holds no sample, no other records and no outside payload. */
MUST_CHECK struct error *load_record(struct loader *loader, const uint8_t *record);

/* As decode_trailer(), and counts the record's time towards the wall time. */
size_t load_trailer(struct loader *loader, const uint8_t *record, struct sample *out);

/* index.c: `fd` and `offset` say where a visit will find the record. */

void index_sample(struct loader *loader, const uint8_t *record, int fd, uint64_t offset);
void index_switch(struct loader *loader, const uint8_t *record, int fd, uint64_t offset);
void index_deferred_chain(struct loader *loader, const uint8_t *record, int fd, uint64_t offset);
/* What follows is no record, and must not lie within a block. */
void index_close_block(struct loader *loader);
void finish_index(struct loader *loader);

/* scan.c */

/* Reads the records between two offsets of a file. */
MUST_CHECK struct error *scan_records(struct loader *loader, int fd, uint64_t start, uint64_t end);

/* container.c */

MUST_CHECK struct error *load_container(struct loader *loader, const char *path);
