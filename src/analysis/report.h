/* A profile's samples, grouped into one sorted table for each event. */
#pragma once

#include "profile/profile.h"

enum sort_key {
	SORT_COMM,
	SORT_PID, /* by thread, as in perf */
	SORT_TID,
	SORT_TGID,
	SORT_CPU,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_KEY_COUNT
};

/* What tells rows apart, each key once, in the order of the columns. */
struct sort_keys {
	enum sort_key items[SORT_KEY_COUNT];
	size_t count;
};

/* Replaces `out` with the keys of a list such as "comm,dso,sym". */
MUST_CHECK struct error *sort_keys_parse(const char *text, struct sort_keys *out);
bool sort_keys_have(const struct sort_keys *keys, enum sort_key key);
const char *sort_key_name(enum sort_key key);
/* Asks the profile to keep apart what these keys need. */
void sort_keys_request(const struct sort_keys *keys, struct profile_options *options);

struct report_options {
	struct sort_keys keys;
	bool by_self;	    /* rank rows by their own period, even with `children` */
	bool children;	    /* credit callers too; the profile must have its stacks */
	bool relative;	    /* shares are of what passed the filter, not of everything */
	double min_percent; /* rows with a smaller share are left out */
	size_t max_rows;    /* for each event; 0 for all */
	uint32_t max_stack; /* the innermost frames that count; 0 for all */
};

/* The tasks that the keys do not tell apart. What is unknown or not a key is NULL or NO_ID. */
struct report_task {
	struct profile_task id;
	const char *thread_name, *process_name; /* the name under which it ran the most */
};

struct report_row {
	uint64_t samples, period; /* its own */
	/* With its callees', if the table `has_children`; otherwise its own again. */
	uint64_t total_period;
	const char *symbol; /* NULL if unresolved or not a key */
	frame_id frame;	    /* stands for the row's code, as far as the keys go */
	uint32_t task;	    /* index into the report's `tasks` */
};

struct report_table {
	const struct report *report;
	const struct event_profile *source;
	VEC(struct report_row) rows; /* by falling `total_period` */
	size_t rows_below_limit;     /* left out by `min_percent` */
	size_t rows_cut;	     /* left out by `max_rows` */
	uint64_t whole_period;	     /* what a share is a share of */
	bool has_children;

	/* Task T's entries in `source` are entries[task_starts[T]] up to the next task's start. */
	uint32_t *entries, *task_starts;
};

struct report {
	const struct profile *profile;
	const struct frame_table *frames;
	struct report_options options;
	VEC(struct report_table) tables; /* one for each of the profile's events */
	VEC(struct report_task) tasks;	 /* sorted */
	frame_id *row_frames;		 /* for each frame, the one that stands for it in rows */
};

/* `profile` must outlive the report, which must not move. */
void report_build(struct report *out, const struct profile *profile,
		  const struct report_options *options);
/* Sorts again, after a change to the report's `by_self`. */
void report_sort_rows(struct report_table *table);
/* Also takes a report that is all zeros. */
void report_free(struct report *report);

/* The time that `period` stands for. Means nothing if the event's basis is TIME_UNKNOWN. */
uint64_t period_to_ns(const struct event_profile *event, uint64_t period);
/* The smallest period that is at least `percent` of `whole`. */
uint64_t period_at_percent(uint64_t whole, double percent);
/* An order that is the same in every run, unlike that of frame ids. */
int frame_compare(const struct frame *a, const struct frame *b);

/* The frames of an entry that count, innermost first. Only real functions use up `max_stack`. */
struct report_stack {
	const frame_id *frames;
	uint32_t depth;
	uint32_t credited; /* how many of them have a row, which the mark of truncation has not */
};

/* Appends the frames to `out`, and is valid until that grows again. */
struct report_stack report_spell_stack(const struct report_table *table,
				       const struct profile_entry *entry, frame_list *out);
