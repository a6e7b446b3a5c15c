/* Sampling events, open on every task and CPU of a target, with a ring buffer for each CPU. */
#pragma once

#include <poll.h>

#include "capture/open.h"
#include "capture/ring.h"
#include "capture/sampling.h"

enum {
	DEFAULT_BUFFER_BYTES = 512 << 10, /* what the kernel lets any user lock for each CPU */
};

struct descriptor {
	int fd;
	uint32_t event, ring; /* indexes */
	bool is_twin;	      /* it takes no samples, and only bears the event's other records */
	uint64_t id;
};

/* All zeros is closed. */
struct sampler {
	struct takt_events events; /* as the kernel accepted them */
	VEC(struct descriptor) descriptors;
	size_t target_descriptors; /* these come first, and the rest are on its sibling threads */
	struct ring *rings;	   /* in the order of the target's CPUs, and then its other CPUs */
	size_t ring_count, sampled_ring_count;
	/* A task born while attaching may have both inherited events and its own. */
	bool may_repeat;

	struct pollfd *polls; /* for each ring, and then the caller's */
	size_t *polled;	      /* for each ring: the descriptor that stands for it */
};

/*
 * Opens `events` or, if there are none, cycles, or cpu-clock where there are no counters.
 * Call sampler_close() even if it fails.
 */
MUST_CHECK struct error *sampler_open(struct sampler *sampler, const struct takt_events *events,
				      const struct sampling_options *options, struct target *target,
				      struct warnings *warnings);

/* A launched program's events start by themselves, at its exec. */
void sampler_enable(const struct sampler *sampler);
void sampler_disable(const struct sampler *sampler);

struct sampler_news {
	bool other_is_readable;
	bool all_tasks_ended;
};

/* Waits until a ring is half full, `other_fd` is readable, or the time is up. */
struct sampler_news sampler_wait(struct sampler *sampler, int other_fd, int timeout_ms);

struct descriptor_totals {
	uint64_t count, running_ns, id, lost;
};

/* All zeros if it cannot be read. Older kernels leave `lost` at 0. */
struct descriptor_totals descriptor_read(const struct descriptor *descriptor);

void sampler_close(struct sampler *sampler);
