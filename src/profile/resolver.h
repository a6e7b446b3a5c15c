/* Turns a sample's addresses into frames. Each worker has its own resolver, with its own caches. */
#pragma once

#include "perfdata/sample.h"
#include "profile/filter.h"
#include "profile/locator.h"

/* Valid until the resolver's next call. */
struct resolved_sample {
	const char *comm;	      /* NULL if never named; equal names have equal pointers */
	struct location leaf;	      /* the sampled address */
	const struct location *stack; /* the call chain, outermost first */
	uint32_t depth;		      /* 0 if the sample has none */
	uint32_t unchanged; /* this many at its start are as in the resolver's last stack */
	bool truncated;	    /* the chain is known to stop short */
};

struct resolver;

/* Fails if the filter cannot apply to this recording. `replay` and `filter` must outlive it. */
MUST_CHECK struct error *resolver_new(struct resolver **out, const struct replay *replay,
				      const struct sample_filter *filter);
void resolver_free(struct resolver *resolver);
/* Makes its frames carry their source line. Call it before the first sample. */
void resolver_keep_lines(struct resolver *resolver);
/* Makes resolver_expand() give inlined frames, unless the recording has no call chains. */
void resolver_keep_inlines(struct resolver *resolver);

/* Whether the sample passes the filter's CPUs and times. */
bool resolver_is_in_scope(const struct resolver *resolver, const struct sample *sample);

/* Fills `comm` and `leaf`. Returns false if the filter rejects the sample. */
bool resolver_accept(struct resolver *resolver, const struct sample *sample,
		     struct resolved_sample *out);

/* Fills the rest, for the sample that was accepted last. */
void resolver_add_stack(struct resolver *resolver, const struct sample *sample,
			struct resolved_sample *out);

/*
 * Appends the frames at one location: those inlined there, innermost first, and then the real
 * function, whose line is then that of the inlined call.
 */
void resolver_expand(const struct resolver *resolver, const struct location *location,
		     frame_list *out);
/* The frame that follows the last one of a truncated stack. */
frame_id resolver_truncation(struct resolver *resolver);
